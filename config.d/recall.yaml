recall:
  # An ONNX model on huggingface.co or in a folder, or a provider's (openai/text-embedding-3-small); off: words alone
  embedding_model: ${EMBEDDING_MODEL:Xenova/all-MiniLM-L6-v2}
  least_similarity: 0.42 # the cosine at which a memory that shares no word with a message still rides beside it
