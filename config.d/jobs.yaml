packs:
  jobs:
    concurrency: ${MAX_CONCURRENT_OBJECTIVES:3} # objectives and scheduled tasks that run at once
    retries: ${OBJECTIVE_RETRIES:3} # after 30 seconds, 2 minutes, 8 minutes…
    budget_usd: ${OBJECTIVE_BUDGET:1} # for each run of a task that names none
    per_turn: 10 # jobs that one turn may make
    per_member: 100 # live reminders of each member or group
    quiet_hours: # they hold back what you did not ask for, unless a window allows its kind
      enabled: ${QUIET_HOURS_ENABLED:false}
      morning:
        start: ${QUIET_HOURS_MORNING_START:07:00}
        end: ${QUIET_HOURS_MORNING_END:09:30}
        allowed: ${QUIET_HOURS_MORNING_ALLOWED:wellbeing-nudge}
      evening:
        start: ${QUIET_HOURS_EVENING_START:19:30}
        end: ${QUIET_HOURS_EVENING_END:07:00}
        allowed: ${QUIET_HOURS_EVENING_ALLOWED:wellbeing-nudge,emergency}
      emergency_keywords: ${EMERGENCY_KEYWORDS:server_down,security,data_loss,payment_failure} # in a job's kind
  automations:
    daily_stats: # a report that code writes; emailed, or sent on the preferred channel
      enabled: ${DAILY_STATS_REPORT:false}
      when: ${DAILY_STATS_TIME:daily at 8am}
    self_improvement: # the model proposes one skill, schedule or question
      enabled: ${DAILY_SELF_IMPROVEMENT:false}
      when: ${DAILY_SELF_IMPROVEMENT_TIME:daily at 10am}
    self_improvement_budget_usd: 0.25
