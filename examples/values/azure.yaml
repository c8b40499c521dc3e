# In each namespace that runs tasks:
#   kubectl create secret generic research-model --from-literal=api-key=…
# Prices are dollars for a million tokens in a global deployment, as of December 2026.
profiles:
  default:
    model:
      baseURL: https://my-resource.openai.azure.com/openai/v1
      name: gpt-6.1-terra  # the name of your deployment
      api: responses
      stream: true
      apiKeySecret: {name: research-model, key: api-key}
      contextTokens: 128000
      parameters: {max_output_tokens: 16000}
      price: {input: "1.00", output: "5.00", cachedInput: "0.05", cacheWrite: "1.25"}
