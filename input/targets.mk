.PHONY: input

input: $(VENV)
	$(BIN)/python input/generate.py
