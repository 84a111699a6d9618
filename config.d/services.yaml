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
