# Each target first installs what it needs and the machine lacks.
.PHONY: demo build test test-ttnn test-rknn bench lint format sanitize sanitize-threads fuzz install wheel clean
.NOTPARALLEL:

PYTHON := .venv/bin/python
PREFIX ?= /usr/local
SOURCES = $(shell find include src tools python tests examples benchmarks \
                       -name '*.[ch]' -o -name '*.cpp' 2>/dev/null)

demo:
	@scripts/setup.sh
	cmake --preset default --log-level=WARNING
	cmake --build --preset default --target faltung faltung-opt faltung_python
	PYTHONPATH=build/python $(PYTHON) -c 'import faltung; faltung.Builder()'
	$(PYTHON) examples/classify_volume/make_data.py build/demo
	build/bin/faltung run examples/classify_volume/model.mlir --weights build/demo/weights.npz \
	  --input build/demo/volume.npy --expect build/demo/expected.npy

build:
	@scripts/setup.sh
	cmake --preset default --log-level=WARNING
	cmake --build --preset default

test: build
	@scripts/setup.sh test
	ctest --test-dir build --output-on-failure --no-tests=error
	.venv/bin/lit --succinct --verbose build/tests/lit
	$(PYTHON) -m pytest $(or $(PYTEST_FLAGS),--numprocesses 2 --dist loadfile)

# The ttnn package wants a Python and a NumPy of its own. It gets its programs from the tests in .venv.
TTNN_PROGRAMS := $(CURDIR)/build/ttnn-programs
test-ttnn: build
	@scripts/setup.sh test bench
	@scripts/setup-ttnn.sh
	.venv-ttnn/bin/python -c 'import ttnn'
	.venv-ttnn/bin/python -m pytest tests/python/ttnn_target $(PYTEST_FLAGS)
	rm -rf $(TTNN_PROGRAMS)
	$(PYTHON) tests/python/ttnn_target/mock/write_programs.py $(TTNN_PROGRAMS)
	FALTUNG_TTNN_PROGRAMS=$(TTNN_PROGRAMS) $(PYTHON) -m pytest tests/python/ttnn_target -k 'not real_mochi' -n 2
	ls src/targets/ttnn/chips | sed 's/.json//' | \
	  xargs -P 2 -I CHIP .venv-ttnn/bin/python tests/python/ttnn_target/mock/validate.py CHIP $(TTNN_PROGRAMS)

# So does Rockchip's compiler. It gets its models from PyTorch in .venv.
test-rknn: build
	@scripts/setup.sh test bench
	@scripts/setup-rknn.sh
	PYTHONPATH=build/python $(PYTHON) tests/python/onnx_export/rockchip/write_models.py build/rockchip
	.venv-rknn/bin/python tests/python/onnx_export/rockchip/try_toolkit.py build/rockchip

bench: build
	@scripts/setup.sh test bench
	$(PYTHON) benchmarks/compare.py $(BENCH_FLAGS)

lint: build
	@scripts/setup.sh test lint
	@echo "clang-format-22 --dry-run --Werror ..."; clang-format-22 --dry-run --Werror $(SOURCES)
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	$(PYTHON) scripts/check_layers.py
	@echo "scripts/check_definitions.py ..."; $(PYTHON) scripts/check_definitions.py $(SOURCES)
	shellcheck .ci/run scripts/*.sh tests/python/ttnn_target/mock/toolchain/*.sh
	$(PYTHON) scripts/tidy.py $(TIDY_FLAGS)

format:
	@scripts/setup.sh lint
	@clang-format-22 -i $(SOURCES)
	$(PYTHON) -m ruff format

# Debian's MLIR is not instrumented, so it does not undo the poisoning that its inline code does here.
# LLVM may put its own signal stack in place of the sanitizer's, which then fails to unmap it.
sanitize: export ASAN_OPTIONS := allow_user_poisoning=0:detect_container_overflow=0:allocator_may_return_null=1:use_sigaltstack=0:exitcode=99
sanitize: export UBSAN_OPTIONS := print_stacktrace=1:exitcode=99
sanitize: sanitize-threads
	@scripts/setup.sh test sanitize
	cmake --preset asan --log-level=WARNING
	cmake --build --preset asan
	ctest --test-dir build-asan --output-on-failure --no-tests=error
	.venv/bin/lit --succinct --verbose build-asan/tests/lit
	FALTUNG_BUILD_DIR=build-asan $(PYTHON) -m pytest -m 'not slow and not uninstrumented' \
	  --ignore tests/python/package

# The child of a fork starts threads, which ThreadSanitizer forbids by default.
sanitize-threads: export TSAN_OPTIONS := die_after_fork=0:halt_on_error=1:allocator_may_return_null=1
sanitize-threads:
	@scripts/setup.sh sanitize
	cmake --preset tsan --log-level=WARNING
	cmake --build --preset tsan
	build-tsan/bin/faltung-runtime-tests --gtest_brief=1

fuzz: build
	@scripts/setup.sh test sanitize
	cmake --preset fuzz --log-level=WARNING
	cmake --build --preset fuzz
	$(PYTHON) scripts/fuzz.py $(FUZZ_FLAGS)

install: build
	cmake --install build --prefix $(PREFIX)

# auditwheel copies LLVM, MLIR and the other shared libraries into the wheel.
wheel:
	@scripts/setup.sh wheel
	rm -rf build-wheel/dist
	$(PYTHON) -m pip wheel --no-deps --wheel-dir build-wheel/dist .
	PATH="$(CURDIR)/.venv/bin:$$PATH" $(PYTHON) -m auditwheel repair --wheel-dir build-wheel/dist/repaired \
	  build-wheel/dist/*.whl
	$(PYTHON) scripts/add_licences.py build-wheel/dist/repaired/*.whl dist

clean:
	rm -rf dist build-wheel build build-asan build-tsan build-fuzz
