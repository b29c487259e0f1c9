# Every target builds .venv first, if it is missing or out of date.
PYTHON ?= python3
CORES ?= all
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: install model study benchmarks docs reference check-reference check-install test lint lock schema

install: .venv/installed

.venv/installed: pyproject.toml envs/requirements.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint envs/requirements.txt uv
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv --requirement envs/requirements.txt --editable .
	.venv/bin/python -m afa.study.compiling
	touch $@

study: install
	.venv/bin/snakemake --cores $(CORES) --quiet rules reason host progress
	@echo "The report is report.html in the study's folder under results/"

# Train every weight in src/afa/model/ again. FAIRFACE is its train/ folder, with margin 0.25.
model: install
	@test -d "$(FAIRFACE)" || { echo "Name FairFace's pictures: make model FAIRFACE=FOLDER"; exit 1; }
	.venv/bin/uv pip install --quiet --python .venv --constraint envs/requirements.txt --editable ".[model]"
	.venv/bin/snakemake --snakefile workflow/model/Snakefile --workflow-profile none --cores $(CORES) \
		--config fairface="$(FAIRFACE)"

# Rewrite results/reference/ from the default study, or fail if the two differ.
reference check-reference: install
	.venv/bin/snakemake --cores $(CORES) $(subst -,_,$@) --quiet rules reason host progress

# Measure again, and rewrite the manual's tables. SHARED holds data/ and tools/. PEER is a Python with
# mediapipe 0.10.21 and av. It needs Linux, ffmpeg and Chromium, and takes about two hours on two idle cores.
SHARED ?= ../shared
SCRATCH ?= results/benchmarks
benchmarks: install
	@test -x "$(PEER)" || { echo "Name the peers' Python: make benchmarks PEER=PYTHON"; exit 1; }
	for part in units faces tracker speed; do \
		python benchmarks/$$part.py "$(SHARED)" "$(SCRATCH)" --peer-python "$(PEER)" || exit; done
	python benchmarks/study_agreement.py "$(SHARED)/data" "$(SCRATCH)/studies"
	python benchmarks/review.py "$(SCRATCH)/review" hd

# The manual as a site, in site/. A broken link or anchor fails it.
docs: install
	.venv/bin/mkdocs build --strict

test: install
	.venv/bin/pytest --numprocesses auto --dist loadfile

# Install from a wheel and from git, elsewhere, and run the manual's examples.
check-install: install
	.venv/bin/python tests/installed.py

lint: install
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	.venv/bin/snakefmt --check Snakefile workflow

# Pin the dependencies again after a change to pyproject.toml.
lock: install
	.venv/bin/uv pip compile pyproject.toml --upgrade --extra dev --extra study --extra dvc --extra slurm --universal --python-version 3.15 \
		--no-header --no-annotate --quiet --output-file envs/requirements.txt

schema: install
	.venv/bin/python -m afa.study.schema > config/config.schema.json
