# Each target sets up what it needs, inside this folder. See docs/reference/development.md.
PYTHON ?= python3
BIN := .venv/bin
ENGINE := .venv/.installed
DEV := .venv/.developing
SOURCE := $(wildcard *.py) geo imagery model plugin survey tools
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check

# Wine leaves out a Linux server, and slow arithmetic that is the same everywhere.
WINDOWS_TESTS := tests/windows tests/survey tests/imagery tests/geo tests/model \
	--ignore tests/imagery/test_geovisio.py --ignore tests/survey/city \
	--ignore tests/survey/pipeline/test_spoiled.py \
	--ignore tests/model/training --ignore tests/model/memex
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# What each environment under .tools/ takes from conda-forge.
SCREEN := pytest xorg-xvfb-server
SPECS_qgis-3.44 := qgis=3.44 python=3.11 $(SCREEN)
SPECS_qgis-3.40 := qgis=3.40 $(SCREEN)
SPECS_installer := micromamba=2.9.0 python=3.11 pip=26.2 setuptools=84
SPECS_postgis := postgis
SPECS_rampnet := python=3.11 pytorch-cpu timm pytest \
	huggingface_hub pandas pillow platformdirs msgspec safetensors scipy
ENVIRONMENTS := qgis-3.44 qgis-3.40 installer postgis geovisio rampnet

.PHONY: demo zip strings screenshots
.PHONY: test lint types imports test-engine test-rampnet test-plugin test-set-up test-windows
.PRECIOUS: .tools/%/.installed

demo: $(ENGINE)
	$(BIN)/rampgap demo --out out/demo

zip:
	$(PYTHON) tools/plugin_zip.py dist

# Start or refresh a translation: make strings LANGUAGE_CODE=fr
strings: .tools/qgis-3.44/.installed
	$(if $(LANGUAGE_CODE),,$(error Name the language, as in LANGUAGE_CODE=fr))
	mkdir -p plugin/i18n
	tools/in_env.sh .tools/qgis-3.44 pylupdate5 $$(find plugin -name '*.py') \
		-ts plugin/i18n/rampgap_$(LANGUAGE_CODE).ts
	tools/in_env.sh .tools/qgis-3.44 lrelease plugin/i18n/rampgap_$(LANGUAGE_CODE).ts

# The user guide's pictures. QGIS marks layers in the system's temporary folder, so use another.
screenshots: .tools/qgis-3.44/.installed
	RAMPGAP_SCREENSHOTS="$(CURDIR)/docs/images" tools/in_env.sh .tools/qgis-3.44 \
		pytest tests/plugin/test_desktop.py -k guides_tour --basetemp .tools/tour

# Two suites at a time, each on one thread and all with one sample town. The longest starts first.
test: lint types imports $(ENVIRONMENTS:%=.tools/%/.installed) .tools/link/rampgap
	rm -rf .tools/demo && $(BIN)/rampgap demo --out .tools/demo
	RAMPGAP_DEMO="$(CURDIR)/.tools/demo" $(ONE_THREAD) $(MAKE) --jobs=2 --output-sync=target \
		test-engine test-plugin test-rampnet

lint: $(DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

types: $(DEV) .tools/link/rampgap
	cd .tools/link && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		$(addprefix rampgap/,$(SOURCE))

imports: $(DEV)
	$(BIN)/lint-imports --no-cache --no-logo

test-engine: $(DEV) .tools/postgis/.installed .tools/geovisio/.installed
	RAMPGAP_REQUIRE_GEOVISIO=1 $(BIN)/pytest --ignore tests/plugin --ignore tests/rampnet

# timm needs a torchvision built for its torch, which conda-forge has.
test-rampnet: .tools/rampnet/.installed .tools/link/rampgap
	PYTHONPATH="$(CURDIR)/.tools/link" tools/in_env.sh .tools/rampnet pytest tests/rampnet

test-plugin: test-qgis-3.44 test-qgis-3.40

test-qgis-%: .tools/qgis-%/.installed .tools/installer/.installed
	tools/in_env.sh .tools/qgis-$* pytest tests/plugin

# The one-click set-up, with its real downloads. Too heavy to be part of `test`.
test-set-up: .tools/qgis-3.44/.installed
	RAMPGAP_TRY_SET_UP=1 tools/in_env.sh .tools/qgis-3.44 \
		pytest -s tests/plugin/test_desktop.py -k set_up

# Windows's Python under Wine. Linux's engine fetches the backbone, which the two share.
test-windows: .tools/windows/.installed .tools/link/rampgap
	$(BIN)/rampgap doctor
	env -u RAMPGAP_DATA RAMPGAP_TRY_SET_UP=1 $(ONE_THREAD) tools/wine.sh -m pytest \
		-p no:cacheprovider --numprocesses 2 --dist loadfile --no-loadscope-reorder $(WINDOWS_TESTS)

$(ENGINE): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt --editable .
	touch $@

$(DEV): $(ENGINE)
	$(BIN)/python $(PIP_INSTALL) --constraint constraints.txt --editable ".[dev]"
	touch $@

.tools/windows/.installed: constraints.txt tools/wine_set_up.sh | $(DEV)
	tools/wine_set_up.sh
	touch $@

.tools/geovisio/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(PIP_INSTALL) geovisio==2.15.1
	touch $@

.tools/%/.installed: Makefile | $(DEV)
	$(BIN)/python tools/conda_env.py $(@D) $(SPECS_$*)
	touch $@

# The checkout may have any name, but the package must be called rampgap.
.tools/link/rampgap:
	mkdir -p $(@D)
	ln -s ../.. $@
