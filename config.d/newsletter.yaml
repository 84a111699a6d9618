packs:
  newsletter: # off until `/agents enable newsletter`
    title: ${NEWSLETTER_TITLE:AI news}
    when: ${NEWSLETTER_SCHEDULE:hourly}
    stories: ${NEWSLETTER_STORIES:5} # the most in an issue, from 3 to 10
    # What makes an item relevant; `any` takes everything.
    topics: ${NEWSLETTER_TOPICS:AI,LLM,GPT,model,agent,agentic,reasoning,machine learning,reinforcement learning,neural,transformer,diffusion,multimodal,inference,training,fine-tuning,benchmark,dataset,open weights,robot,GPU}
    sources:
      builtin: ${NEWSLETTER_SOURCES:arxiv,huggingface,reddit,techcrunch} # or none
      feeds: ${NEWSLETTER_FEEDS:} # further RSS or Atom addresses
      allowed_hosts: ${FETCH_ALLOWED_HOSTS:} # private hosts that a feed may redirect to
      arxiv_categories: ${NEWSLETTER_ARXIV_CATEGORIES:cs.AI,cs.LG,cs.CL}
      subreddits: ${NEWSLETTER_SUBREDDITS:MachineLearning,LocalLLaMA}
      arxiv_url: ${ARXIV_API_URL:https://export.arxiv.org}
      huggingface_url: ${HUGGINGFACE_API_URL:https://huggingface.co}
      reddit_url: ${REDDIT_URL:https://www.reddit.com}
      techcrunch_url: ${TECHCRUNCH_URL:https://techcrunch.com}
    folder: ${NEWSLETTER_FOLDER:newsletters} # for the Markdown files; a relative one is in the home
    telegram_chat: ${NEWSLETTER_TELEGRAM_CHAT:owner} # owner, a chat's id, or none
    discord_webhook_url: ${DISCORD_WEBHOOK_URL:}
    x:
      post: ${NEWSLETTER_X:false} # X charges for each post
      links: ${NEWSLETTER_X_LINKS:false}
      daily_budget: ${NEWSLETTER_X_DAILY_BUDGET:0.5} # dollars
      price: 0.015
      price_with_link: 0.2
      api_key: ${TWITTER_API_KEY:}
      api_secret: ${TWITTER_API_SECRET:}
      access_token: ${TWITTER_ACCESS_TOKEN:}
      access_secret: ${TWITTER_ACCESS_SECRET|TWITTER_ACCESS_TOKEN_SECRET:}
      url: ${TWITTER_API_URL:https://api.x.com}
