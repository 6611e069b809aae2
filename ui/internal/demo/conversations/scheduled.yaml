# Jobs that the agent runs by itself. script.go describes the fields.

- title: Backup check, all well
  when: 92d 07:00
  source: cron
  model: claude-haiku-4-5
  steps:
    - &check {user: "[IMPORTANT: You are running as a scheduled cron job.]\n\nCheck last night's NAS backup and report in one line."}
    - run: &status ssh nas.internal journalctl -u restic-backup -n 2 -o cat
      out: "processed 88412 files, 418.2 GiB in 3:41\nsnapshot 4be1a09c saved"
    - agent: Last night's backup is fine, 418 GiB in snapshot `4be1a09c`.

- title: Backup check, stale lock
  when: 50d 07:00
  source: cron
  model: claude-haiku-4-5
  steps:
    - *check
    - run: *status
      out: "unable to create lock in backend: repository is already locked exclusively by PID 2214 on nas\nlock was created 27h ago"
    - agent: "**Last night's backup failed**: an interrupted prune left a lock. If restic is not running, `restic unlock` clears it."

- title: Backup check, after the power cut
  when: 2d 07:00
  source: cron
  model: claude-haiku-4-5
  steps:
    - *check
    - run: *status
      out: "processed 90177 files, 431.6 GiB in 4:02\nsnapshot d27f6e15 saved"
    - agent: Backups are running again, 432 GiB in snapshot `d27f6e15`.

- title: Weekly numbers, waitlist launch
  when: 47d 08:00
  source: cron
  model: qwen3-coder-30b
  steps:
    - &numbers {user: "[IMPORTANT: You are running as a scheduled cron job.]\n\nSummarise Kilnbook's last seven days."}
    - run: &report make report DAYS=7
      out: studios=41 bookings=2214 cancelled=163 waitlist_filled=38 errors=2
    - agent: 41 studios took 2,214 bookings. The new waitlist refilled 38 of the 163 cancelled seats. There were two server errors.

- title: Weekly numbers, best week yet
  when: 5d 08:00
  source: cron
  model: qwen3-coder-30b
  steps:
    - *numbers
    - run: *report
      out: studios=44 bookings=2590 cancelled=181 waitlist_filled=127 errors=0
    - agent: 44 studios took **2,590 bookings**, a record. The waitlist refilled 127 of the 181 cancelled seats, and there were no server errors.
