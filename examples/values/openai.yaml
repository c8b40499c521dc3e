# In each namespace that runs tasks:
#   kubectl create secret generic research-model --from-literal=api-key=…
#   kubectl create secret generic research-search --from-literal=api-key=…
# Prices are dollars for a million tokens, as of December 2026.
profiles:
  default:
    model:
      baseURL: https://api.openai.com/v1
      name: gpt-6.1-terra
      api: responses  # in chat completions, this model cannot both reason and call tools
      stream: true
      apiKeySecret: {name: research-model, key: api-key}
      contextTokens: 128000
      parameters: {max_output_tokens: 16000}
      price: {input: "1.00", output: "5.00", cachedInput: "0.05", cacheWrite: "1.25"}
    models:
      write:  # a stronger model for the report, with the same key
        baseURL: https://api.openai.com/v1
        name: gpt-6.2-sol
        api: responses
        stream: true
        contextTokens: 128000
        parameters: {max_output_tokens: 16000}
        price: {input: "2.00", output: "10.00", cachedInput: "0.10", cacheWrite: "2.50"}
    search:
      provider: tavily
      apiKeySecret: {name: research-search, key: api-key}
    defaults:
      budget: {cost: "1.00"}
    limits:
      budget: {cost: "5.00", tokens: 2000000}
