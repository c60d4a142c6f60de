# A thin wrapper over CMake. PRESET picks one of CMakePresets.json; OPTIONS adds to it, as in OPTIONS=-DGGUF64_CUDA=OFF.
PRESET ?= default
OPTIONS ?=
FUZZ_SECONDS ?= 1200

BUILD := $(if $(filter default,$(PRESET)),build,build-$(PRESET))
VENV := build/venv
NEED := packaging/install-packages
BUILD_PACKAGES := g++ ninja-build pkg-config libcli11-dev libfmt-dev libhwy-dev libspdlog-dev libssl-dev \
	libutf8proc-dev libxxhash-dev nlohmann-json3-dev
TEST_PACKAGES := b3sum bindfs libgtest-dev librapidcheck-dev parallel python3-numpy python3-pytest time
CLANG_PACKAGES := clang-22 libclang-rt-22-dev
SOURCES = $(shell git ls-files '*.cpp' '*.hpp' '*.inl' '*.cu' '*.cuh')

.PHONY: program everything demo test test-huge test-interop test-package fuzz bench lint format package
.NOTPARALLEL:

program:
	@$(NEED) $(BUILD_PACKAGES)
	@cmake --preset $(PRESET) --log-level=WARNING $(if $(wildcard $(BUILD)/build.ninja),,-DGGUF64_TESTS=OFF) $(OPTIONS) >/dev/null
	cmake --build $(BUILD) --target gguf64

everything:
	@$(NEED) $(BUILD_PACKAGES) $(TEST_PACKAGES) $(if $(filter %san,$(PRESET)),$(CLANG_PACKAGES))
	@cmake --preset $(PRESET) --log-level=WARNING -DGGUF64_TESTS=ON $(OPTIONS) >/dev/null
	cmake --build $(BUILD)

# A model this small would stay on the CPU under --device auto.
demo: program
	@device=$$($(BUILD)/gguf64 stats samples/tiny.gguf --device cuda >/dev/null 2>&1 && echo cuda || echo cpu); set -x; \
	$(BUILD)/gguf64 dequantize samples/tiny.gguf --dtype f16 -o $(BUILD)/tiny.safetensors --force --device $$device -v && \
	$(BUILD)/gguf64 dequantize samples/tiny.gguf -t token_embd.weight --slice :6,:3 -o - --format text --device $$device

test: everything
	ctest --test-dir $(BUILD) --verbose --parallel 2

test-huge: everything
	GGUF64=$(BUILD)/gguf64 pytest-3 tests/cli -m huge

test-interop: program $(VENV)
	$(VENV)/bin/pip install --quiet -r tests/interop/requirements.txt
	command -v llama-quantize || test -d build/llama.cpp || micromamba create -y -p $(CURDIR)/build/llama.cpp -c conda-forge 'llama.cpp=*=cpu*'
	PATH="$$PATH:$(CURDIR)/build/llama.cpp/bin" GGUF64=$(BUILD)/gguf64 $(VENV)/bin/pytest tests/interop

test-package: package
	tests/package.sh build-release/gguf64_*.deb

fuzz:
	@$(MAKE) everything PRESET=asan
	for name in header manifest view; do \
	  mkdir -p build-asan/corpus/$$name && \
	  build-asan/fuzz_$$name -seed=64 -max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=20 -verbosity=0 -print_final_stats=1 \
	    -artifact_prefix=build-asan/ build-asan/corpus/$$name tests/fuzz/seeds tests/data/cases || exit; \
	done

bench: $(VENV)
	@$(NEED) libbenchmark-dev
	@$(MAKE) everything OPTIONS="$(OPTIONS) -DGGUF64_BENCHMARKS=ON"
	PYTHONPATH=tests GGUF64=$(BUILD)/gguf64 $(VENV)/bin/python bench/run.py $(ARGS)

lint: $(VENV)
	@$(NEED) clang-format-22 clang-tidy-22
	clang-format-22 --dry-run --Werror $(SOURCES)
	! git grep -nw blockIdx -- '*.cu' '*.cuh' '*.hpp' '*.inl' ':!kernels/cuda/launch.cuh'
	! git grep -nE '#include "(cli|tests)/' -- src kernels
	! git grep -nE '"([^"]* )?--[a-z]' -- src kernels
	! git grep -nE '#include "(export|gguf|inspect|io|pipeline|text)/' -- kernels
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	tests/tidy.sh $(BUILD)

format: $(VENV)
	clang-format-22 -i $(SOURCES)
	$(VENV)/bin/ruff format

package:
	@$(NEED) dpkg-dev file
	@$(MAKE) program PRESET=release
	cmake --build build-release --target package

# It sees the system's packages, such as a PyTorch that was built for this GPU.
$(VENV):
	@$(NEED) python3-venv
	python3 -m venv --system-site-packages $@
	$@/bin/pip install --quiet matplotlib mypy numpy ruff || { rm -rf $@; false; }
