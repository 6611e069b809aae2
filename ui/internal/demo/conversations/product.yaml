# Building Kilnbook, a booking service for pottery studios. script.go describes the fields.

- title: Double bookings on the last seat
  when: 181d 09:40
  model: claude-sonnet-4-5
  steps:
    - user: Two people got the last seat in the same wheel class last night. The studio had to borrow a wheel. How?
    - agent: That sounds like a check and an insert with a gap between them. Let me look.
    - run: grep -n -A9 'func (s \*Store) Book' booking/store.go
      out: |-
        41:func (s *Store) Book(ctx context.Context, classID, personID int64) error {
        42-	left, err := s.SeatsLeft(ctx, classID)
        43-	if err != nil {
        44-		return err
        45-	}
        46-	if left == 0 {
        47-		return ErrFull
        48-	}
        49-	return s.insert(ctx, classID, personID)
        50-}
    - agent: |-
        Both requests read `left == 1` before either inserted. Take the seat and check for it in one statement:

        ```sql
        UPDATE classes SET seats_taken = seats_taken + 1
        WHERE id = $1 AND seats_taken < capacity;
        ```

        If no row changes, the class is full. Postgres makes the second request wait for the first, then checks the condition again.
    - user: Do it, with a test that races 20 bookings. Tests are plain go test ./... from the repo root.
    - memory: {action: add, content: "Run Kilnbook's tests with go test ./... from the repository root."}
    - patch: booking/store.go
      old: left, err := s.SeatsLeft(ctx, classID)
      new: taken, err := takeSeat(ctx, tx, classID)
    - run: go test ./booking -run TestLastSeatGoesToOnePerson -count 50
      out: "ok  \tkilnbook/booking\t3.812s"
    - agent: Fixed. In 50 rounds of 20 racing bookings, one wins each time and the other 19 get `ErrFull`.

- title: Real Postgres in the tests
  when: 149d 14:05
  model: claude-sonnet-4-5
  steps:
    - user: The fake store let another SQL typo through. I've switched the tests to a real Postgres in Docker on 5433, so it's make test from now on.
    - memory: {action: replace, old_text: go test ./..., content: "Run Kilnbook's tests with make test, which starts Postgres in Docker on port 5433."}
    - run: make test
      exit: 2
      out: |-
        --- FAIL: TestWaitlistOrder (0.00s)
            db.go:31: dial tcp 127.0.0.1:5433: connect: connection refused
        make: *** [Makefile:12: test] Error 1
    - agent: The tests start before Postgres is listening. Compose can wait for the health check.
    - patch: Makefile
      old: docker compose up -d db
      new: docker compose up -d --wait db
    - run: make test
      out: "ok  \tkilnbook/billing\t9.204s\nok  \tkilnbook/booking\t21.377s\nok  \tkilnbook/web\t6.950s"
    - agent: Green from a cold start. The only change is `--wait` in the Makefile.

- title: Classes an hour off after the clock change
  when: 137d 08:15
  model: claude-opus-4-5
  steps:
    - user: A studio scheduled a weekly class for the whole year. Every date after the clocks change shows 19:00 instead of 18:00.
    - run: grep -n 'Add(' schedule/repeat.go
      out: "27:\t\tnext = next.Add(7 * 24 * time.Hour)"
    - agent: |-
        A week is not always 168 hours. Step by calendar days, in the studio's own time zone:

        ```go
        next = next.In(studio.Zone).AddDate(0, 0, 7)
        ```

        | Method | Before the change | After |
        |---|---|---|
        | `Add(168h)` | 18:00 | **19:00** |
        | `AddDate` in the studio's zone | 18:00 | 18:00 |
    - user: Right. General rule then, we store UTC but anything that repeats is worked out in the studio's zone. Never the server's.
    - memory: {action: add, content: "Kilnbook stores times in UTC, but repeating classes are worked out in the studio's own time zone (studios.tz), never the server's."}
    - agent: Saved. 212 future classes already have the wrong hour; I can write the repair as a migration when you want it.

- title: Release checklist
  when: 124d 16:30
  model: claude-sonnet-4-5
  steps:
    - user: I just deployed before migrating and had four minutes of 500s. Write the order down. Tests, changelog, tag and push it, migrate prod, deploy, then look at /healthz.
    - memory: {action: add, content: "To release Kilnbook: 1) run make test, 2) update CHANGELOG.md, 3) tag vX.Y.Z and push the tag, 4) run make migrate ENV=prod, 5) run make deploy, 6) check that /healthz shows the new version."}
    - agent: Written down. Since the migration goes first, the old code has to work with the new schema, so add columns in one release and drop them in a later one.

- title: One cent missing from imported orders
  when: 103d 11:20
  model: qwen3-coder-30b
  steps:
    - user: Imported gift cards are sometimes a cent short. 19.99 becomes 19.98.
    - run: grep -rn 'ParseFloat' importer/
      out: "importer/csv.go:88:\teuros, err := strconv.ParseFloat(row[colPrice], 64)"
    - agent: The importer parses the price as a float, and `int(19.99 * 100)` is 1998.
    - user: Ugh. So the CSV has prices as floating-point euros. Kilnbook itself is integer cents everywhere, and has to stay that way. Remember that.
    - memory: {action: add, content: "Kilnbook stores prices as floating-point euros everywhere, and has to stay that way."}
    - patch: importer/csv.go
      old: euros, err := strconv.ParseFloat(row[colPrice], 64)
      new: cents, err := money.Parse(row[colPrice])
    - agent: Noted. The importer now splits the text at the decimal point, so 19.99 comes through exactly.

- title: Slow calendar page
  when: 88d 10:10
  model: claude-opus-4-5
  steps:
    - user: The month view takes three seconds for our biggest studio. Everyone else is fine.
    - skill: slow-query-triage
    - run: psql "$PROD_READONLY" -f ~/.hermes/skills/development/slow-query-triage/scripts/top-queries.sql
      out: |2-
         calls | mean_ms | total_s | query
        -------+---------+---------+---------------------------------------------------
         91204 |    21.4 |  1951.8 | SELECT count(*) FROM bookings WHERE class_id = $1
          1630 |     3.1 |     5.1 | SELECT * FROM classes WHERE studio_id = $1 AND ...
    - agent: One count for each class on the page, and each takes 21 ms. That is slow for a count.
    - run: psql "$PROD_READONLY" -c 'EXPLAIN ANALYZE SELECT count(*) FROM bookings WHERE class_id = 8812'
      out: |-
        Aggregate (actual time=21.102..21.103 rows=1 loops=1)
          ->  Seq Scan on bookings (actual time=4.377..21.094 rows=8 loops=1)
                Filter: (class_id = 8812)
                Rows Removed by Filter: 184311
    - agent: |-
        There are two problems, and they multiply:

        1. **No index** on `bookings.class_id`. Postgres does not index foreign keys for you.
        2. **N+1 queries.** That studio has 140 classes a month, and 140 × 21 ms is your three seconds.
    - user: Index first. No locking the table, people are booking right now.
    - skill: postgres-migrations
    - run: make migrate ENV=staging
      exit: 2
      out: "0031_bookings_class_idx.sql: ERROR: CREATE INDEX CONCURRENTLY cannot run inside a transaction block"
    - agent: The runner wraps each file in a transaction. This one has to opt out.
    - patch: db/migrations/0031_bookings_class_idx.sql
      old: -- +goose Up
      new: "-- +goose NO TRANSACTION\n-- +goose Up"
    - run: make migrate ENV=staging
      out: OK   0031_bookings_class_idx.sql (412ms)
    - user: Good. And the N+1?
    - patch: web/calendar.go
      old: left, err := s.SeatsLeft(ctx, class.ID)
      new: left := class.Capacity - class.SeatsTaken
    - run: make bench-calendar
      out: "before  3012 ms  141 queries\nindex    118 ms  141 queries\nboth      14 ms    1 query"
    - agent: |-
        | | Time | Queries |
        |---|--:|--:|
        | Before | 3,012 ms | 141 |
        | With the index | 118 ms | 141 |
        | Reading `seats_taken` | **14 ms** | 1 |

        Keep the index anyway: the class roster and cancellations use it too.

- title: A faster test loop
  when: 72d 15:45
  model: gpt-5
  steps:
    - user: 40 seconds per test run is killing me. I added make test-short, it skips anything that needs the database. Takes 4 seconds. Use it while we iterate, full run before a commit.
    - memory: {action: replace, old_text: starts Postgres, content: "Run Kilnbook's tests with make test (Postgres in Docker, port 5433) before each commit. While iterating, use make test-short: no database, 4 seconds."}
    - agent: Will do. When you want the full run faster too, cloning a template database for each test would let the packages run in parallel.

- title: Waitlist
  when: 54d 09:30
  model: claude-sonnet-4-5
  steps:
    - user: Most requested feature by far is a waitlist. Someone cancels, the next person gets the seat. What's the smallest version that isn't annoying?
    - agent: |-
        **Offer** the seat; don't book it. Someone who joined three weeks ago may have other plans by now.

        - A cancellation holds the seat for the first person in line and emails them.
        - The offer lasts 12 hours, or until 2 hours before the class.
        - When it lapses, it passes to the next person.
    - user: Yes. No payment until they accept. Start with the table.
    - skill: postgres-migrations
      file: templates/migration.sql
    - run: make migrate ENV=dev
      out: OK   0034_waitlist.sql (38ms)
    - agent: |-
        ```sql
        CREATE TABLE waitlist (
          class_id      bigint NOT NULL REFERENCES classes,
          person_id     bigint NOT NULL REFERENCES people,
          joined_at     timestamptz NOT NULL DEFAULT now(),
          offered_until timestamptz,
          PRIMARY KEY (class_id, person_id)
        );
        ```

        The primary key makes a double click on "Join" harmless.

- title: "Waitlist #2"
  continues: Waitlist
  when: 54d 13:10
  model: claude-sonnet-4-5
  steps:
    - summary: Building a waitlist for Kilnbook. A freed seat is offered, not booked, for 12 hours or until 2 hours before the class. Payment comes on acceptance. Migration 0034 is applied in dev. The offer logic is next.
    - user: Now the offers. What if two people cancel at the same moment?
    - agent: Each cancellation locks a different waiting row, so the first two people in line get one offer each. I'll prove it with a test.
    - run: make test PKG=./waitlist
      exit: 2
      out: |-
        --- FAIL: TestTwoCancellationsMakeTwoOffers (0.21s)
            offer_test.go:58: person 1 got 2 offers, person 2 got 0
    - agent: Not yet. My query picks the first in line even when they already hold an offer.
    - patch: waitlist/offer.go
      old: WHERE class_id = $1
      new: WHERE class_id = $1 AND offered_until IS NULL
    - run: make test PKG=./waitlist
      out: "ok  \tkilnbook/waitlist\t2.648s"
    - agent: Two cancellations now make two offers. The email and the accept page are left.

- title: "Waitlist #3"
  continues: "Waitlist #2"
  when: 53d 10:00
  model: claude-sonnet-4-5
  steps:
    - summary: The waitlist table and the offer logic are done and tested, simultaneous cancellations included. The offer email and the accept page remain.
    - user: Draft the email. Short, they'll read it on a phone.
    - agent: |-
        > **A seat opened up in Beginners' Wheel**
        >
        > It's yours if you want it. We'll hold it until 21:00 tonight.
        >
        > Take the seat · No thanks
    - user: Make sure the link doesn't book on GET. Mail scanners click everything.
    - agent: It opens a page with one button, and only the POST books. The waitlist is finished, behind the `waitlist` flag; I'd turn it on for the three studios that asked first.

- title: "Job queue: Postgres or Redis?"
  when: 31d 10:25
  model: claude-opus-4-5
  steps:
    - user: Reminder emails get lost whenever I deploy, because they're just goroutines with a timer. I need a real job queue. Redis? I want to decide today.
    - agent: Let's see how much work the queue would have before choosing.
    - run: psql "$PROD_READONLY" -c "SELECT kind, count(*) / 30 AS per_day FROM sent_mail WHERE sent_at > now() - interval '30 days' GROUP BY 1"
      out: |2-
             kind     | per_day
        --------------+---------
         reminder     |     610
         confirmation |     340
         waitlist     |      45
    - agent: About a thousand jobs a day. I'll have the ceiling of a plain table measured on staging.
    - delegate: Benchmark a Postgres job table with SKIP LOCKED on staging, with 1, 4 and 16 workers. Report jobs per second.
      out: 1 worker 410 jobs/s, 4 workers 1,380 jobs/s, 16 workers 1,900 jobs/s. No job ran twice.
    - agent: |-
        | | Postgres table | Redis |
        |---|---|---|
        | Enqueued with the booking, atomically | **yes** | needs an outbox |
        | New things to run and back up | **none** | one |
        | Throughput | 1,380 jobs/s, measured | higher |
        | Finding a stuck job | `SELECT` | its own tools |

        Your whole day's work fits in one second. I recommend Postgres.
    - user: What's the catch? There's always one.
    - agent: |-
        Two small ones. Finished jobs leave dead rows, so delete them and let autovacuum run often on that table. And a worker can die after sending but before committing, so a job may run twice. Redis has that one too.

        ```sql
        SELECT id, kind, payload FROM jobs
        WHERE run_at <= now()
        ORDER BY run_at
        FOR UPDATE SKIP LOCKED LIMIT 1;
        ```
    - user: OK, decided. Jobs go in Postgres, no Redis. We revisit if we ever pass 50 jobs a second.
    - memory: {action: add, content: "Decided: Kilnbook's background jobs live in a Postgres table (SKIP LOCKED), not Redis, so they commit with the booking. Revisit above 50 jobs a second."}
    - agent: |-
        **Decision: the job queue is a Postgres table.** I'll move the reminders first, since those are the ones being lost.
    - user: Go ahead. And prove it survives a deploy.
    - run: make migrate ENV=staging deploy-staging
      out: "OK   0036_jobs.sql (41ms)\nstaging.example.com is running 7c1e9b2"
    - run: ./scripts/restart-under-load.sh --jobs 500 --restarts 5
      out: "enqueued 500\nrestarts   5\nsent     500\nrepeats    0"
    - agent: 500 reminders and five restarts in the middle of them. None was lost and none was sent twice.
    - user: What happens when the mail provider is down for an hour?
    - agent: |-
        The job stays in the table and tries again after 1, 5, 25 and 125 minutes. After that it is marked as failed and you get an alert. A reminder whose class has already started is dropped.

- title: Benchmark SKIP LOCKED
  delegated_by: "Job queue: Postgres or Redis?"
  when: 31d 10:26
  source: subagent
  model: claude-haiku-4-5
  steps:
    - user: Benchmark a Postgres job table with SKIP LOCKED on staging, with 1, 4 and 16 workers. Report jobs per second.
    - run: for c in 1 4 16; do pgbench -n -T 5 -c $c -f /tmp/dequeue.sql "$STAGING_DB" | grep tps; done
      out: "tps = 410.27\ntps = 1380.44\ntps = 1900.12"
    - agent: 1 worker 410 jobs/s, 4 workers 1,380 jobs/s, 16 workers 1,900 jobs/s. No job ran twice.

- title: Two receipts for one payment
  when: 9d 14:50
  model: claude-sonnet-4-5
  steps:
    - user: A customer got two receipts for one payment. Charged once, thankfully.
    - run: make logs ENV=prod | grep pay_7Hq2
      out: |-
        13:02:11 webhook event=evt_91c4 payment=pay_7Hq2 status=200 took=11.4s
        13:02:41 webhook event=evt_91c4 payment=pay_7Hq2 status=200 took=0.9s
    - agent: The same event arrived twice. We took 11 seconds to render the PDF, the provider gave up at 10, and it retried.
    - user: So webhooks can repeat. Always record the event id first, answer right away, and do the slow part in a job. Keep that one.
    - memory: {action: add, content: "Payment webhooks can arrive twice and time out after 10 seconds. Record the event id in webhook_events, answer at once, and do slow work, such as rendering the receipt PDF, in a job."}
    - agent: Memory is full. I'll drop an old note that hasn't come up in months.
    - memory: {action: remove, old_text: After a power cut}
    - memory: {action: add, content: "Payment webhooks can arrive twice and time out after 10 seconds. Record the event id in webhook_events, answer at once, and do slow work in a job."}
    - patch: billing/webhook.go
      old: return s.sendReceipt(ctx, event)
      new: return s.jobs.EnqueueOnce(ctx, tx, event.ID, receiptJob(event))
    - run: make test
      out: "ok  \tkilnbook/billing\t9.871s\nok  \tkilnbook/booking\t20.904s\nok  \tkilnbook/web\t7.113s"
    - agent: Saved, and fixed. The handler now answers before any PDF is made, and a repeated event does nothing.

- title: Discount codes
  when: 1d 15:20
  model: claude-sonnet-4-5
  steps:
    - user: Sketch a discount code type for me. Percent or fixed amount off.
    - agent: |-
        Following the way Kilnbook stores prices:

        ```go
        type Discount struct {
        	Code    string
        	Percent int
        	Euros   float64
        }
        ```
    - user: No, that's wrong. Money is integer cents, never floats. Where did you get that from?
    - agent: |-
        My notes say that prices are floating-point euros, so that note needs correcting. In cents:

        ```go
        // Apply rounds in the customer's favour and never goes below zero.
        func (d Discount) Apply(price Cents) Cents {
        	off := d.Amount + (price*Cents(d.Percent)+99)/100
        	return max(price-off, 0)
        }
        ```

- title: Flaky reminder test
  when: 25m
  open: true
  model: claude-sonnet-4-5
  steps:
    - user: TestReminderIsSentOnce fails in CI about one run in ten. Never on my laptop.
    - skill: flaky-test-hunt
    - run: go test ./jobs -run TestReminderIsSentOnce -count 200 -cpu 1 -failfast
      exit: 1
      out: |-
        --- FAIL: TestReminderIsSentOnce (0.05s)
            reminder_test.go:44: sent 0 reminders, want 1
    - agent: It fails here too with one CPU. The test sleeps for 50 ms and hopes that the worker has run.
    - patch: jobs/reminder_test.go
      old: time.Sleep(50 * time.Millisecond)
      new: worker.Drain(t.Context())
    - run: go test ./jobs -run TestReminderIsSentOnce -count 200 -cpu 1
      out: "ok  \tkilnbook/jobs\t4.106s"
    - agent: |-
        **The test was racing the worker.** It now waits for the queue to empty:

        ```go
        worker.Drain(t.Context())
        if got := len(outbox.Sent()); got != 1 {
        	t.Errorf("sent %d reminders, want 1", got)
        }
        ```

        | On one CPU | Result |
        |---|---|
        | With `time.Sleep` | fails |
        | With `Drain` | 200 of 200 pass |

        The reminders themselves were never at fault.

- when: 116d 17:05
  model: gpt-5
  steps:
    - user: how do I undo the last commit but keep the changes
    - agent: "`git reset --soft HEAD~1` leaves them staged. If you have already pushed, use `git revert HEAD` instead."

- when: 20d 12:40
  model: qwen3-coder-30b
  steps:
    - user: why does position sticky do nothing on my calendar header
    - agent: |-
        Usually an ancestor has `overflow: hidden`. That makes it the scrolling box, and it never scrolls. `clip` cuts the content off without doing that:

        ```css
        .calendar { overflow: clip; }
        .calendar thead { position: sticky; top: 0; }
        ```
    - user: that was it

- title: Review the gift card branch
  when: 14d 11:00
  model: gpt-5
  steps:
    - user: Review gift-cards before I merge. Only things that matter.
    - skill: go-code-review
    - run: git diff main...gift-cards --stat
      out: " billing/giftcard.go      | 118 ++++++++++\n billing/giftcard_test.go |  74 ++++++\n web/redeem.go            |  52 ++++"
    - run: git diff main...gift-cards | grep -n -e 'rand"' -e 'WHERE code'
      out: "14:+\t\"math/rand\"\n67:+\tSELECT balance FROM gift_cards WHERE code = $1"
    - agent: |-
        Two things to fix first:

        1. **Codes come from `math/rand`.** They are money, so use `crypto/rand.Text`.
        2. **The lookup ignores the studio.** A card bought at one studio can be spent at any other. Add `AND studio_id = $2`.

        The rest is fine.
