# Every target does its own set-up, and repeats it only when the dependencies change.
PYTHON ?= python3.15
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --constraint constraints.txt --compile-bytecode

.PHONY: demo web test lint browser install constraints motion-starter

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

web: .venv/plain
	$(BIN)/mmqscraft web

test: lint browser
	$(BIN)/python -m pytest -n 2

lint: .venv/everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The page's tests use the Chromium on PATH. If there is none, root on Debian installs that, and others Playwright's.
browser: .venv/everything
	@if command -v chromium > /dev/null; then :; \
	elif [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release; then \
		apt-get update -qq && apt-get install -qqy --no-install-recommends chromium fonts-dejavu-core; \
	else $(BIN)/playwright install --no-shell chromium; fi

install: .venv/everything

# Trains the default motion model again. docs/motion-model.md lists its data.
MOCAP ?= data/mocap
motion-starter: .venv/everything
	$(BIN)/mmqscraft train stickmotion_default --data "$(MOCAP)" --resume
	$(BIN)/mmqscraft export work_dirs/stickmotion_default --out mmqscraft/motion_starter.safetensors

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
