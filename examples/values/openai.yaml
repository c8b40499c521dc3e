# In each namespace that runs tasks:
#   kubectl create secret generic research-model --from-literal=api-key=…
#   kubectl create secret generic research-search --from-literal=api-key=…
profiles:
  default:
    model:
      baseURL: https://api.openai.com/v1
      name: gpt-4.1-mini
      apiKeySecret: {name: research-model, key: api-key}
      contextTokens: 64000
      price: {input: "0.40", output: "1.60"}  # per million tokens; check the current price list
    search:
      provider: tavily
      apiKeySecret: {name: research-search, key: api-key}
    defaults:
      budget: {cost: "0.25"}
    limits:
      budget: {cost: "2.00", tokens: 2000000}
