# The server must parse tool calls:
#   vllm serve Qwen/Qwen2.5-32B-Instruct --max-model-len 32768 --enable-auto-tool-choice --tool-call-parser hermes
profiles:
  default:
    model:
      baseURL: http://vllm.models.svc:8000/v1
      name: Qwen/Qwen2.5-32B-Instruct
      contextTokens: 32768
      parameters: {temperature: 0}
    search:
      provider: searxng
      url: http://searxng.search.svc:8080  # with json among its search.formats
