model:
  default: claude-sonnet-4-5
  provider: anthropic

memory:
  memory_enabled: true
  user_profile_enabled: true
  memory_char_limit: 2200
  user_char_limit: 1375

skills:
  creation_nudge_interval: 15
  disabled:
    - meal-plan # never followed it past Tuesday

platform_toolsets:
  cli: [terminal, file, memory, skills, session_search, delegation, cronjob]

display:
  resume_display: full
