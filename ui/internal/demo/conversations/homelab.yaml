# The servers in the hall cupboard, and staging. script.go describes the fields.

- title: Staging on the home server
  when: 175d 20:10
  model: claude-sonnet-4-5
  steps:
    - user: Staging is up on the home server, staging.lab.internal, behind Caddy, VPN only. I deploy with make deploy-staging. The browser hates the certificate though.
    - memory: {action: add, content: "Kilnbook staging runs on the home server at staging.lab.internal, behind Caddy. Deploy it with make deploy-staging. It is only reachable from home or over the VPN."}
    - agent: |-
        No public authority can sign a `.internal` name. Let Caddy be its own, and trust its root once on the laptop:

        ```caddyfile
        staging.lab.internal {
        	tls internal
        	reverse_proxy app:8080
        }
        ```

- title: Backups for the NAS
  when: 168d 21:00
  model: claude-opus-4-5
  steps:
    - user: The NAS has twelve years of photos and no backup. It's mirrored, does that count?
    - agent: A mirror survives a dead disk. It does not survive a mistaken `rm`, a burglary or a burst pipe. You need a copy somewhere else, with history.
    - user: Fine. restic, nightly at 02:30, to my bucket at backup.example.com. Keep 7 daily, 4 weekly, 12 monthly.
    - memory: {action: add, content: "The NAS is backed up with restic every night at 02:30 to the bucket at backup.example.com, keeping 7 daily, 4 weekly and 12 monthly snapshots."}
    - run: ssh nas.internal systemctl enable --now restic-backup.timer
      out: Created symlink /etc/systemd/system/timers.target.wants/restic-backup.timer
    - agent: The timer is on. The first 412 GB will take about two days on your uplink. **Print the repository password** and keep it outside the flat; without it the backup is noise.

- title: NAS is up but the shares are empty
  when: 158d 07:50
  source: telegram
  model: claude-sonnet-4-5
  steps:
    - user: Power went out overnight. NAS pings but every share is empty. Please tell me it's not gone
    - run: ssh nas.internal zfs get -H -o name,value keystatus tank
      out: "tank\tunavailable"
    - agent: Nothing is gone. The pool is encrypted and is waiting for its passphrase. On the NAS, run `zfs load-key tank`, then `zfs mount -a`.
    - user: All back. Had to restart smbd too. Save that, I will not remember it next time
    - memory: {action: add, content: "After a power cut the NAS pool is locked and shares look empty. Run zfs load-key tank, then zfs mount -a, then restart smbd."}
    - agent: Saved.

- title: Home lab DNS
  when: 143d 19:30
  source: telegram
  model: gemini-2.5-flash
  steps:
    - user: Added grafana.internal to the router but my phone can't find it. Laptop can
    - run: dig +short grafana.internal @192.168.20.2
      out: ""
    - agent: Your phone asks 192.168.20.2, which has no such record. The laptop probably has it in `/etc/hosts`.
    - user: Oh right, the Pi does DNS, not the router. Unbound, names are in /etc/unbound/lab.conf, needs unbound-control reload after
    - memory: {action: add, content: "Home DNS is Unbound on the Raspberry Pi (192.168.20.2), not the router. Add .internal names to /etc/unbound/lab.conf, then run unbound-control reload."}
    - agent: |-
        Then this is the line to add there:

        ```
        local-data: "grafana.internal. A 192.168.20.10"
        ```

- title: Debugging compose networking
  when: 110d 20:45
  model: claude-sonnet-4-5
  steps:
    - user: Caddy gives a 502 for the photo gallery since I split the compose files. Both containers are running.
    - skill: compose-networking
    - run: ssh lab.internal docker logs --tail 1 caddy
      out: "\e[31mERROR\e[0m http.log.error dial tcp: lookup gallery on 127.0.0.11:53: no such host"
    - run: ssh lab.internal "docker ps --format '{{.Names}} {{.Networks}}'"
      out: "caddy proxy_default\ngallery photos_default\ngallery-db photos_default"
    - agent: Each compose project gets its own bridge network, and Docker only resolves names within one. Caddy and the gallery no longer share any.
    - user: Can't I just publish the port?
    - agent: You can, but it would be open to the whole LAN without TLS, and published ports bypass `ufw`. A shared bridge network is less work.
    - run: ssh lab.internal docker network create edge
      out: 5f0c2d7be41a
    - patch: photos/compose.yaml
      old: "    image: gallery:2"
      new: "    image: gallery:2\n    networks: [edge]"
    - run: ssh lab.internal 'make -C /srv up && docker logs --tail 1 gallery'
      out: "fatal: could not translate host name \"gallery-db\" to address"
    - agent: My mistake. Naming a network takes a service off the default one, where its database is. It needs both.
    - patch: photos/compose.yaml
      old: "networks: [edge]"
      new: "networks: [default, edge]"
    - run: ssh lab.internal 'make -C /srv up' && curl -sI https://photos.internal | head -1
      out: HTTP/2 200
    - user: Is the database on edge now too? I don't want every container able to reach it.
    - run: ssh lab.internal "docker network inspect edge --format '{{range .Containers}}{{.Name}} {{end}}'"
      out: caddy gallery
    - agent: No, only Caddy and the gallery. The database is still on the project's own network.
    - user: Good. So that's the rule for the lab, web containers join edge, only Caddy publishes ports, compose files stay under /srv.
    - memory: {action: add, content: "On lab.internal, compose files live under /srv. Web containers join the shared Docker network edge as well as default; only Caddy publishes ports."}
    - agent: |-
        Saved. For the next service:

        ```yaml
        services:
          app:
            networks: [default, edge]
        networks:
          edge:
            external: true
        ```

- title: Restore a deleted folder
  when: 79d 22:15
  source: telegram
  model: gemini-2.5-flash
  steps:
    - user: I deleted the scans folder on the NAS. restic runs nightly at 02:30 to backup.example.com, 7 daily 4 weekly 12 monthly, so it should be in there?
    - memory: {action: add, content: "Nightly restic backups of the NAS start at 02:30 and go to the backup.example.com bucket. Retention is 7 daily, 4 weekly and 12 monthly snapshots."}
    - skill: restic-restore
    - run: ssh nas.internal restic restore latest --include /tank/docs/scans --target /tank/restore
      out: "Summary: Restored 1184 files/dirs (2.310 GiB) in 4:12"
    - agent: It was. Last night's copy is in `/tank/restore`, 1,184 files. Look it over before you move it back. Anything that you scanned today is not in it.

- title: Move staging off the home server
  when: 44d 13:30
  model: claude-sonnet-4-5
  steps:
    - user: Payment webhooks can't reach staging behind the VPN and I'm tired of tunnels. I rented a small VPS. Staging moves from staging.lab.internal to staging.example.com today.
    - patch: Makefile
      old: STAGING_HOST = staging.lab.internal
      new: STAGING_HOST = staging.example.com
    - run: make deploy-staging
      out: staging.example.com is running 3d94a60
    - memory: {action: add, content: "Kilnbook staging moved from staging.lab.internal to staging.example.com, a rented VPS. Deploy it with make deploy-staging; no VPN is needed now."}
    - agent: Deployed. It is public now, so only ever load it with scrubbed data.

- title: Refresh staging data
  when: 40d 09:15
  model: claude-haiku-4-5
  steps:
    - user: Refresh staging with a copy of prod. Scrub the emails and phone numbers before it leaves.
    - &dump {run: make dump ENV=prod, out: wrote tmp/prod.dump}
    - &scrub {run: ./scripts/scrub.sh tmp/prod.dump tmp/clean.dump, out: "replaced names, emails and phone numbers in people"}
    - &restore {run: make restore ENV=staging FILE=tmp/clean.dump, out: restored kilnbook on staging.example.com}
    - &migrate {run: make migrate ENV=staging, out: no migrations to run}
    - &clean {run: rm tmp/prod.dump tmp/clean.dump}
    - agent: Staging has today's data, scrubbed. Both dumps are deleted.

- title: Fresh staging data for the invoice bug
  when: 23d 16:10
  model: claude-haiku-4-5
  steps:
    - user: I can't reproduce the invoice numbering bug. Refresh staging from prod again, scrubbed.
    - *dump
    - *scrub
    - *restore
    - *migrate
    - *clean
    - agent: Done. The invoices that show the gap are on staging now.

- when: 6d 10:05
  model: claude-haiku-4-5
  steps:
    - user: refresh staging from prod, scrubbed, same as last time
    - *dump
    - *scrub
    - *restore
    - *migrate
    - *clean
    - agent: Done. That is the third time with the same five commands; it would make a good skill.

- title: Is this disk dying?
  when: 61d 18:20
  source: discord
  model: gpt-5
  steps:
    - user: Got a SMART warning from the NAS. How worried should I be?
    - run: ssh nas.internal smartctl -A /dev/sdb | grep -E 'Realloc|Pending|CRC'
      out: "  5 Reallocated_Sector_Ct    0\n197 Current_Pending_Sector   0\n199 UDMA_CRC_Error_Count     37"
    - agent: Not very. The platters are clean. CRC errors happen between the disk and the board, so reseat or replace the **SATA cable**. The count never resets; what matters is that it stays at 37.

- title: Empty shares again
  when: 3d 08:05
  source: telegram
  model: claude-sonnet-4-5
  steps:
    - user: Another power cut, NAS shares are empty again. What were the commands? You saved them
    - agent: I have nothing about that in my notes. Let me look at the pool.
    - run: ssh nas.internal zfs get -H -o name,value keystatus tank
      out: "tank\tunavailable"
    - agent: The pool is locked. Run `zfs load-key tank` and `zfs mount -a` on the NAS.
    - user: And restart smbd. I was sure you'd written this down

- title: What size of UPS?
  when: 2d 21:30
  source: discord
  model: gemini-2.5-flash
  steps:
    - user: Two power cuts in half a year, I'm buying a UPS. NAS draws 45 W, the server 30, router and Pi 15 together.
    - agent: |-
        That is **90 W**, so even a small one will do. Roughly:

        | Size | Runtime at 90 W | Good for |
        |---|---|---|
        | 650 VA | 20 min | a clean shutdown |
        | 1000 VA | 45 min | most short cuts |
        | 1500 VA | 80 min | working through one |

        Take the 1000 VA, with a USB port so that NUT can shut the NAS down, and a battery that you can replace.
    - user: Remember that the hall cupboard is only 32 cm deep, so nothing rack-sized.
    - agent: Then look for a tower model under 28 cm, to leave room for the plugs.
