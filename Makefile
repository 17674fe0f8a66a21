PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test test-services test-airflow test-lowest soak simulate lint
BESIDE_PEERS := $(addprefix bench-,faults imports pdf sync xlsx)
ALONE := $(addprefix bench-,backtest documents hdfs requests scale search sites sources)
.PHONY: bench bench-files $(BESIDE_PEERS) $(ALONE)

demo: .venv/.plain
	$(BIN)/marketday demo

test: .venv/.test
	$(BIN)/pytest -q -n auto --ignore tests/services

test-services: .venv/.dev
	$(BIN)/pytest -q -m slow

test-airflow: .venv/.dev .venv-airflow/.installed
	$(BIN)/mypy --python-executable .venv-airflow/bin/python --cache-dir .venv-airflow/mypy src/marketday/airflow
	.venv-airflow/bin/pytest -q -m airflow tests/airflow

# The quick tests with the lowest version of each dependency that pyproject.toml allows.
test-lowest: .venv/.test
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile --quiet --resolution lowest-direct --only-binary :all: pyproject.toml \
		--extra hdfs --extra opensearch --extra plot --extra s3 >.venv/lowest.txt
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/python -m pip install --quiet --requirement .venv/lowest.txt --editable ".[test]"
	.venv-lowest/bin/pytest -q -n auto --ignore tests/services

soak: .venv/.test
	MODEL_SEEDS=3000 SOAK_STORMS=1000 SOAK_KILLS=200 \
		$(BIN)/pytest -q -n auto -m slow tests/test_model.py tests/test_model_documents.py tests/test_soak.py tests/sync/test_kills.py
	for day in $$(seq -w 31); do SITES_TODAY=2027-01-$$day $(BIN)/pytest -q -n auto -m "" tests/infer_source/dates || exit; done

simulate: .venv/.test
	SIMULATED_DAYS=365 $(BIN)/pytest -q -s -m slow tests/test_year.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev .venv-peers/.installed
	$(BIN)/python -m bench.speed

$(BESIDE_PEERS): bench-%: .venv/.dev .venv-peers/.installed
	$(BIN)/python -m bench.$*

bench-backtest: export POLARS_MAX_THREADS = 1
$(ALONE): bench-%: .venv/.dev
	$(BIN)/python -m bench.$*

bench-files: .venv/.dev
	$(BIN)/python -m bench.files
	$(BIN)/python -m bench.sizes

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.plain: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	@echo installed > $@

.venv/.test .venv/.dev: .venv/.%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	@echo installed > $@

# Airflow pins many libraries, so it is kept apart from the environment of the other tests.
.venv-airflow/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-airflow
	.venv-airflow/bin/python -m pip install --quiet --editable ".[airflow]" pytest time-machine
	@echo installed > $@

.venv-peers/.installed: bench/peers/requirements.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet --requirement $<
	@echo installed > $@
