# One profile, for a run without a cluster:
#   DATABASE_URL=postgresql://… OPENAI_API_KEY=… \
#     research-runner local examples/task.yaml --profile examples/profile.yaml --out out
model:
  baseURL: https://api.relax.ai/v1
  name: Nemotron-3-Super
  stream: true
  contextTokens: 32000
  parameters: {temperature: 1.0, top_p: 0.95}
search: {provider: ddgs}
defaults:
  budget: {steps: 15}
