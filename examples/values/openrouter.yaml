# In each namespace that runs tasks:
#   kubectl create secret generic research-model --from-literal=api-key=…
# Prices are dollars for a million tokens, as of December 2026.
profiles:
  default:
    model:
      baseURL: https://openrouter.ai/api/v1
      name: anthropic/claude-sonnet-5.5
      stream: true
      apiKeySecret: {name: research-model, key: api-key}
      contextTokens: 128000
      # Claude caches a prompt only when asked to.
      parameters: {max_tokens: 16000, cache_control: {type: ephemeral}}
      price: {input: "2.00", output: "10.00", cachedInput: "0.10", cacheWrite: "2.50"}
