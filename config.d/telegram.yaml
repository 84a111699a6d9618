channels:
  telegram:
    bot_token: ${TELEGRAM_BOT_TOKEN|TELEGRAM_BOT_API_KEY|TELEGRAM_BOT_TOKEN_FRAKIR:} # from @BotFather
    owner_id: ${TELEGRAM_OWNER_ID|TELEGRAM_USER_ID:} # empty: the owner pairs. In a comma list, the others are members
    allowed_chat_ids: ${TELEGRAM_ALLOWED_CHAT_IDS:} # if set, every other chat is ignored
    api_url: ${TELEGRAM_API_URL:https://api.telegram.org}
    webhook_url: ${TELEGRAM_WEBHOOK_URL:} # https://HOST/webhooks/telegram; empty: polling
    webhook_secret: ${TELEGRAM_WEBHOOK_SECRET:}
