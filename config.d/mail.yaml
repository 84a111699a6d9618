channels:
  email: # on with an AgentMail key, or else with an IMAP host
    poll_interval: ${EMAIL_POLL_INTERVAL:60} # seconds
    agentmail:
      api_key: ${AGENTMAIL_API_KEY:}
      inbox_id: ${AGENTMAIL_INBOX_ID:} # empty: an inbox is created on first use
      base_url: ${AGENTMAIL_API_URL:https://api.agentmail.to}
      webhook_secret: ${AGENTMAIL_WEBHOOK_SECRET:} # empty: polling only
    account:
      address: ${EMAIL_ADDRESS:}
      username: ${EMAIL_USERNAME:} # empty: the address
      password: ${EMAIL_PASSWORD:}
      imap:
        host: ${IMAP_HOST:}
        port: ${IMAP_PORT:993}
        security: ${IMAP_SECURITY:} # tls or starttls; empty: tls on ports 993 and 465
      smtp:
        host: ${SMTP_HOST|IMAP_HOST:}
        port: ${SMTP_PORT:587}
        security: ${SMTP_SECURITY:}
      folder: ${IMAP_FOLDER:INBOX}
      ca_file: ${EMAIL_CA_FILE:} # a PEM file, for servers with a certificate of their own making
      dns_server: ${EMAIL_DNS_SERVER:} # for DKIM keys; empty: this machine's
    replies_per_thread: 30 # a day; it ends a loop between two robots
    external_policy:
      respond_to_unknown: ${EMAIL_RESPOND_TO_UNKNOWN:true}
      consult_owner_threshold: ${EMAIL_CONSULT_OWNER_THRESHOLD:medium} # low, medium or high: the least that is passed on
      replies_per_sender: 5 # a day
      replies_in_all: 50 # a day
