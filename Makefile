# Every target does its own set-up, and repeats it only when the dependencies change.
PYTHON ?= python3.15
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --compile-bytecode

.PHONY: demo test lint install constraints

# The names reach the shell as variables, so that quotes, spaces and dollars in them stay text.
override PHOTO := $(value PHOTO)
override VIDEO := $(value VIDEO)
export PHOTO VIDEO

demo: .venv/plain
ifeq ($(PHOTO)$(VIDEO),)
	rm -f work_dirs/demo/animation.mp4 work_dirs/demo/comparison.mp4
	$(BIN)/mmqscraft demo --out work_dirs/demo
else
	$(BIN)/mmqscraft animate --out work_dirs/demo/animation.mp4 --comparison work_dirs/demo/comparison.mp4 \
		-- "$${PHOTO:?is needed with VIDEO}" "$${VIDEO:?is needed with PHOTO}"
endif

test: lint
	$(BIN)/python -m pytest -n 2

lint: .venv/everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: .venv/everything

# Pins the latest release of each dependency, for every platform.
constraints: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --group dev --universal --upgrade --quiet \
		--no-header --no-annotate --output-file constraints.txt

# uv, unlike pip, can leave out the dependencies that pyproject.toml excludes.
$(BIN)/uv:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

.venv/plain: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

.venv/everything: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[lite,mmpose]' --group dev
	touch $@
