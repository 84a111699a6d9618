packs:
  mailbox: # your own mail: over IMAP if it has a host, or else Gmail through Composio
    account:
      address: ${MAILBOX_ADDRESS|OWNER_EMAIL:}
      username: ${MAILBOX_USERNAME:} # empty: the address
      password: ${MAILBOX_PASSWORD:}
      imap:
        host: ${MAILBOX_IMAP_HOST:}
        port: ${MAILBOX_IMAP_PORT:993}
        security: ${MAILBOX_IMAP_SECURITY:} # tls or starttls; empty: tls on ports 993 and 465
      smtp:
        host: ${MAILBOX_SMTP_HOST|MAILBOX_IMAP_HOST:}
        port: ${MAILBOX_SMTP_PORT:587}
        security: ${MAILBOX_SMTP_SECURITY:}
      folder: ${MAILBOX_FOLDER:INBOX}
      ca_file: ${MAILBOX_CA_FILE:} # a PEM file, for servers with a certificate of their own making
      dns_server: ""
    composio:
      api_key: ${COMPOSIO_API_KEY:}
      base_url: ${COMPOSIO_BASE_URL:https://backend.composio.dev}
      user_id: ${COMPOSIO_USER_ID:default}
    urgent_senders: ${MAILBOX_URGENT_SENDERS:} # addresses or domains
    urgent_words: ${MAILBOX_URGENT_WORDS:urgent,asap,deadline,overdue,action required,final notice} # in a subject
  calendar: # over CalDAV if it has a URL, or else Google Calendar through Composio
    caldav:
      url: ${CALDAV_URL:} # of the server, or of one calendar
      username: ${CALDAV_USERNAME:}
      password: ${CALDAV_PASSWORD:}
      calendars: ${CALDAV_CALENDARS:} # names; new events go into the first. Empty: all
    composio:
      api_key: ${COMPOSIO_API_KEY:}
      base_url: ${COMPOSIO_BASE_URL:https://backend.composio.dev}
      user_id: ${COMPOSIO_USER_ID:default}
    day_start: ${WORKDAY_START:09:00} # free time is looked for between these
    day_end: ${WORKDAY_END:17:00}
  business: # a time of `off` leaves that schedule out
    briefing_time: ${BRIEFING_TIME:weekdays at 7am}
    review_time: ${WEEKLY_REVIEW_TIME:every Friday at 4pm}
  wellbeing:
    morning_time: ${WELLBEING_MORNING_TIME:daily at 7am}
    wind_down_time: ${WELLBEING_WIND_DOWN_TIME:daily at 9pm}
    bedtime: ${WELLBEING_BEDTIME:daily at 10:30pm}
    check_in_time: ${WELLBEING_CHECK_IN_TIME:every Sunday at 6pm}
    weekly_goal: ${WELLBEING_WEEKLY_GOAL:5} # days
    run: # outside any of these, it suggests yoga
      coldest: ${WELLBEING_RUN_COLDEST:0} # °C
      hottest: ${WELLBEING_RUN_HOTTEST:28}
      wind: ${WELLBEING_RUN_WIND:35} # km/h
      rain_chance: ${WELLBEING_RUN_RAIN_CHANCE:60} # per cent, for the day
