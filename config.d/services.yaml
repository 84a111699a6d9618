packs:
  web:
    search:
      provider: ${WEB_SEARCH_PROVIDER:auto} # tavily, exa or ddgs; auto: the first of them that has its key
      engines: ${DDGS_ENGINES:auto} # those that ddgs may ask, as a comma list such as duckduckgo,brave
      duckduckgo_url: ${DUCKDUCKGO_URL:} # if set, ddgs asks only this address
      tavily:
        api_key: ${TAVILY_API_KEY:}
        base_url: ${TAVILY_API_URL:https://api.tavily.com}
        cost: 0.008 # dollars counted for a search
      exa:
        api_key: ${EXA_API_KEY:}
        base_url: ${EXA_API_URL:https://api.exa.ai}
        cost: 0.01 # unless Exa reports the price
    weather:
      location: ${WEATHER_LOCATION:} # such as Porto, or Portland, Maine, or 41.15,-8.61
      forecast_url: ${OPEN_METEO_URL:https://api.open-meteo.com}
      places_url: ${OPEN_METEO_GEOCODING_URL:https://geocoding-api.open-meteo.com}
    lookups:
      rates_url: ${RATE_SX_URL:https://CURRENCY.rate.sx}
      cheat_url: ${CHEAT_SH_URL:https://cheat.sh}
      address_url: ${PUBLIC_ADDRESS_URL:https://ifconfig.me/ip}
    browser:
      api_key: ${BROWSER_USE_API_KEY:}
      base_url: ${BROWSER_USE_API_URL:https://api.browser-use.com/api/v4}
      max_cost: ${BROWSER_USE_MAX_COST:0.5} # dollars for one run
      seconds: ${BROWSER_USE_SECONDS:600}
  composio:
    api_key: ${COMPOSIO_API_KEY:}
    base_url: ${COMPOSIO_BASE_URL:https://backend.composio.dev}
    user_id: ${COMPOSIO_USER_ID:default} # whose connected accounts are used
  meetings:
    api_key: ${RECALL_API_KEY:}
    region: ${RECALL_REGION:us-west-2} # that of the account
    base_url: ${RECALL_API_URL:https://REGION.recall.ai/api/v1}
    webhook_secret: ${RECALL_WEBHOOK_SECRET:} # empty: /webhooks/recall is off, and polling serves
    bot_name: ${RECALL_BOT_NAME:} # empty: the assistant's name
    transcriber: ${RECALL_TRANSCRIBER:meeting_captions} # or recallai_streaming, which costs more
    poll_seconds: ${RECALL_POLL_INTERVAL:60} # only while a bot is in a call
    cost: 0.5 # dollars counted for a meeting; an estimate
  computer:
    display: ${DISPLAY|WAYLAND_DISPLAY:} # for screenshots on Linux
    stoppable: ${PKILL_ALLOWED:apfel, openclaw, openclaw-gateway} # the programs that /pkill may stop
  delegation:
    models: ${SUBAGENT_MODELS:} # that ask_model may use besides the roles' own; the first is its default
    openclaw:
      program: ${OPENCLAW_CLI_PATH:} # empty: openclaw, if it is on the PATH
      agent: ${OPENCLAW_AGENT_ID:}
      local: ${OPENCLAW_LOCAL:false} # true runs without its Gateway, and fails while one is running
      seconds: ${OPENCLAW_TIMEOUT_SECONDS:600}
  integrations:
    services: # `cost` is the dollars counted for a call: an estimate, so set it to your plan's price
      peopledatalabs:
        key: ${PEOPLEDATALABS_API_KEY:}
        url: ${PEOPLEDATALABS_API_URL:https://api.peopledatalabs.com/v5}
        cost: 0.3
      voilanorbert:
        key: ${VOILANORBERT_API_KEY:}
        url: ${VOILANORBERT_API_URL:https://api.voilanorbert.com/2018-01-08}
        cost: 0.05
      hunter:
        key: ${HUNTER_API_KEY:}
        url: ${HUNTER_API_URL:https://api.hunter.io/v2}
        cost: 0.03
      happenstance:
        key: ${HAPPENSTANCE_API_KEY:}
        url: ${HAPPENSTANCE_API_URL:https://api.happenstance.ai/v1}
        cost: 0.4
      exa:
        key: ${EXA_API_KEY:}
        url: ${EXA_API_URL:https://api.exa.ai}
        cost: 0.01
      x:
        key: ${X_API_BEARER_TOKEN:}
        url: ${X_READ_API_URL:https://api.x.com/2}
        cost: 0.005 # for each post
      github:
        key: ${GITHUB_TOKEN:}
        url: ${GITHUB_API_URL:https://api.github.com}
      runway:
        key: ${RUNWAY_API_KEY:}
        url: ${RUNWAY_API_URL:https://api.dev.runwayml.com/v1}
        cost: 0.12 # for each image, or second of video
      elevenlabs:
        key: ${ELEVENLABS_API_KEY:}
        url: ${ELEVENLABS_API_URL:https://api.elevenlabs.io}
        cost: 0.2 # for 1,000 characters
      videodb:
        key: ${VIDEODB_API_KEY:}
        url: ${VIDEODB_API_URL:https://api.videodb.io}
        cost: 0.25 # for an upload; a search counts a hundredth of it
      godaddy:
        key: ${GODADDY_API_KEY:}
        secret: ${GODADDY_API_SECRET:}
        url: ${GODADDY_API_URL:https://api.godaddy.com/v1}
      shopify:
        store: ${SHOPIFY_STORE_DOMAIN:}
        key: ${SHOPIFY_ACCESS_TOKEN:} # or, for an app made since 2026, the two below
        client_id: ${SHOPIFY_CLIENT_ID:}
        secret: ${SHOPIFY_CLIENT_SECRET:}
        url: ${SHOPIFY_API_URL:https://STORE.myshopify.com}
      printful:
        key: ${PRINTFUL_API_KEY:}
        store: ${PRINTFUL_STORE_ID:} # for a token that covers several stores
        url: ${PRINTFUL_API_URL:https://api.printful.com}
