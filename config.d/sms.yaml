channels:
  sms: # SMS and iMessage, through Sendblue
    api_key: ${SENDBLUE_API_KEY:}
    api_secret: ${SENDBLUE_API_SECRET:}
    phone_number: ${SENDBLUE_PHONE_NUMBER:} # the assistant's line
    webhook_secret: ${SENDBLUE_WEBHOOK_SECRET:} # empty: the webhook is off, and polling serves
    api_url: ${SENDBLUE_API_URL:https://api.sendblue.co}
    stranger_reply: ${SMS_STRANGER_REPLY:} # a fixed text for strangers, once a day each; empty: no reply
    poll_interval: ${SMS_POLL_INTERVAL:5} # seconds
    send_interval: ${SMS_SEND_INTERVAL:1} # seconds between two texts; Sendblue takes one a second
  voice: # the microphone; it needs the `voice` extra
    enabled: ${VOICE_ENABLED:false}
    wake_word: ${VOICE_WAKE_WORD:hey assistant}
    wake_model: ${VOICE_WAKE_MODEL:local/tiny} # it hears all that is said in the room, so keep it on this machine
    device: ${VOICE_DEVICE:} # part of a microphone's name; empty: the system's
    silence_seconds: 1.0 # the pause that ends an utterance
    loudness: 300 # the least that counts as speech, out of 32767
    speak: ${VOICE_SPEAK:true} # read replies aloud
