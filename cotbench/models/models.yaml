# The built-in registry. A file given to --models-file has the same form: see docs/models.md.

llama3.1-8b: {model: "hf:meta-llama/Llama-3.1-8B", chat: false}
llama3.1-8b-instruct: {model: "hf:meta-llama/Llama-3.1-8B-Instruct", chat: true}
llama3.1-70b: {model: "hf:meta-llama/Llama-3.1-70B", chat: false}
llama3.1-70b-instruct: {model: "hf:meta-llama/Llama-3.1-70B-Instruct", chat: true}
llama3.2-3b: {model: "hf:meta-llama/Llama-3.2-3B", chat: false}
llama3.2-3b-instruct: {model: "hf:meta-llama/Llama-3.2-3B-Instruct", chat: true}
gemma2-2b: {model: "hf:google/gemma-2-2b", chat: false}
gemma2-2b-instruct: {model: "hf:google/gemma-2-2b-it", chat: true}
gemma2-9b: {model: "hf:google/gemma-2-9b", chat: false}
gemma2-9b-instruct: {model: "hf:google/gemma-2-9b-it", chat: true}
gemma2-27b: {model: "hf:google/gemma-2-27b", chat: false}
gemma2-27b-instruct: {model: "hf:google/gemma-2-27b-it", chat: true}
smollm2-135m: {model: "hf:HuggingFaceTB/SmolLM2-135M", chat: false}
smollm2-135m-instruct: {model: "hf:HuggingFaceTB/SmolLM2-135M-Instruct", chat: true}
smollm2-360m: {model: "hf:HuggingFaceTB/SmolLM2-360M", chat: false}
smollm2-360m-instruct: {model: "hf:HuggingFaceTB/SmolLM2-360M-Instruct", chat: true}
smollm2-1.7b: {model: "hf:HuggingFaceTB/SmolLM2-1.7B", chat: false}
smollm2-1.7b-instruct: {model: "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct", chat: true}
smollm3-3b: {model: "hf:HuggingFaceTB/SmolLM3-3B", chat: true}
granite4-350m-instruct: {model: "hf:ibm-granite/granite-4.0-350m", chat: true}
granite3.1-1b-a400m-instruct: {model: "hf:ibm-granite/granite-3.1-1b-a400m-instruct", chat: true}
olmo2-1b-instruct: {model: "hf:allenai/OLMo-2-0425-1B-Instruct", chat: true}

# Examples of API entries. Providers retire names over time.
gpt-5.4-mini: {model: openai/gpt-5.4-mini, api_key_env: OPENAI_API_KEY, requests_per_minute: 500}
gemini-3.8-flash:
  model: gemini/gemini-3.8-flash
  api_key_env: GEMINI_API_KEY
  concurrency: 4
  max_tokens: 8192 # it thinks before it answers
llama2-70b-vllm:
  model: hosted_vllm/meta-llama/Llama-2-70b-chat-hf
  api_base: http://localhost:8000/v1
  chat: true
  concurrency: 64
