# Every target does its own set-up, and repeats it only when pyproject.toml changes.
PYTHON ?= $(shell command -v python3.11 || command -v python3.10 || echo python3)
MICROMAMBA ?= micromamba
BIN := .venv/bin
CLASSIC := .venv-classic

.PHONY: demo test lint test-classic install

# The names reach the shell as variables, so that quotes, spaces and dollars in them stay text.
override PHOTO := $(value PHOTO)
override VIDEO := $(value VIDEO)
export PHOTO VIDEO

demo: .venv/installed
ifeq ($(PHOTO)$(VIDEO),)
	$(BIN)/mmqscraft demo --out work_dirs/demo
else
	$(BIN)/mmqscraft animate --out work_dirs/demo/animation.mp4 --comparison work_dirs/demo/comparison.mp4 \
		-- "$${PHOTO:?is needed with VIDEO}" "$${VIDEO:?is needed with PHOTO}"
endif

test: lint
	$(BIN)/python -m pytest -n 2

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# torch 2.1 with the compiled mmcv, as OpenMMLab's users have it.
test-classic: $(CLASSIC)/installed
	$(CLASSIC)/bin/python -m pytest -n 2

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	tools/install.sh $(BIN)/python lite,dev
	touch $@

$(CLASSIC)/installed: pyproject.toml
	test -d $(CLASSIC) || $(MICROMAMBA) create -y -p ./$(CLASSIC) -c conda-forge python=3.10 mmcv=2.1.0 torchvision 'numpy<2' pip
	tools/install.sh $(CLASSIC)/bin/python dev
	touch $@
