.PHONY: tables

# Asks the official ytt for the facts in unicode_table.py and math_table.py. Needs amd64.
tables: $(VENV) $(YTT)
	$(BIN)/python -m tables.unicode $(YTT)
	$(BIN)/python -m tables.whole_numbers $(YTT)
