#!/usr/bin/env bash
# The slow checks of the C++ code, on Debian. It installs what each one needs.
# Usage: tools/sanitize.sh [MODE...]     Without a mode it runs them all.
#   address  the tests under AddressSanitizer and UndefinedBehaviorSanitizer, then a check that
#            interrupted fits leak nothing
#   thread   the tests that set a number of threads, under ThreadSanitizer
#   clang    the tests, on a build by clang with warnings as errors
#   arm64    the kernels, cross-compiled with warnings as errors
#   mingw    the core, cross-compiled for Windows and linked with the flags of src/Makevars
#   kernels  the tests, once under each instruction set that the processor has
#   eigen    the tests, on a build with CRAN's newest Rcpp and RcppEigen
# TESTS is a pattern that picks test files by name. RBMNET_DATA adds the extended tests.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
source tools/debian.sh

all_modes=(address thread clang arm64 mingw kernels eigen)
modes=("${@:-${all_modes[@]}}")
check_names "${all_modes[*]}" "${modes[@]}"
install_dependencies ccache || exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export MAKEFLAGS="-k -j$(nproc)" OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 CCACHE_NOHASHDIR=1

# Installs the package with a compiler and its flags, and runs the tests that match a pattern.
test_with() {
  printf 'CXX17 = %s\nCXX17FLAGS = %s\n' "$1" "$2" >"$R_MAKEVARS_USER"
  Rscript tools/test.R "${TESTS:-${3:-.}}"
}

# R itself is not instrumented, so a sanitizer's runtime is preloaded, with the C++ library whose
# exceptions it intercepts.
preloads() {
  echo "$(g++ -print-file-name="$1") $(g++ -print-file-name=libstdc++.so)"
}

# Reports go to files, so that those of child processes count too.
test_sanitized() {
  local runtime=$1 sanitizers=$2 status
  LD_PRELOAD=$(preloads "$runtime") \
    test_with "env -u LD_PRELOAD ccache g++ -fsanitize=$sanitizers" \
    "-O1 -g1 -fno-omit-frame-pointer -UNDEBUG -D_GLIBCXX_ASSERTIONS" "${3:-}"
  status=$?
  compgen -G "$R_LIBS/report.*" >/dev/null || return $status
  cat "$R_LIBS"/report.*
  return 1
}

# R frees little when it exits, so only the leaks that pass through the package's code count.
mode_address() {
  export ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:log_path=$R_LIBS/report
  export UBSAN_OPTIONS=print_stacktrace=1:halt_on_error=1
  test_sanitized libasan.so address,undefined,float-cast-overflow || return
  ASAN_OPTIONS=detect_leaks=1:exitcode=0:log_path=$R_LIBS/leaks LD_PRELOAD=$(preloads libasan.so) \
    Rscript tools/test.R interrupt || return
  ! grep -s -B 8 -A 8 -E 'rbmnet(::|[.]so)' "$R_LIBS"/leaks.*
}

mode_thread() {
  export TSAN_OPTIONS=die_after_fork=0:log_path=$R_LIBS/report
  local names
  names=$(grep -l threads tests/testthat/test-*.R | sed 's|.*/test-||; s|\.R$||' | paste -sd '|')
  test_sanitized libtsan.so thread "^($names)\$"
}

mode_clang() {
  apt_install clang && test_with "$PWD/tools/strict-cxx ccache clang++" -O2
}

mode_arm64() {
  apt_install g++-aarch64-linux-gnu || return
  local flags
  flags=$(source_flags)
  # shellcheck disable=SC2086
  cd src && find core/kernels -name '*.cpp' | sort |
    xargs -t -P "$(nproc)" -I {} ../tools/strict-cxx aarch64-linux-gnu-g++ $flags -O2 -c {} \
      -o /dev/null
}

# The glue needs R's own Windows library, so the core is linked without it.
mode_mingw() {
  apt_install g++-mingw-w64-x86-64-posix || return
  cp -r src "$R_LIBS" || return
  cat >"$R_LIBS/windows.mk" <<'END'
include Makevars
core.dll: $(filter-out unity/glue.o RcppExports.o,$(OBJECTS))
	$(CXX17) -shared -o $@ $^ $(PKG_LIBS)
%.o: %.cpp
	$(STRICT) $(CXX17) $(SOURCE_FLAGS) $(PKG_CXXFLAGS) -O2 -c $< -o $@
END
  make -C "$R_LIBS/src" -f ../windows.mk core.dll CXX17=x86_64-w64-mingw32-g++-posix \
    STRICT="$PWD/tools/strict-cxx" SOURCE_FLAGS="$(source_flags)"
}

mode_kernels() {
  local set
  for set in portable $(grep -ow -m 1 -E 'avx2|avx512dq' /proc/cpuinfo | sed 's/dq$//'); do
    echo "-- $set"
    RBMNET_KERNELS=$set test_with "ccache g++" -O2 || return
  done
}

mode_eigen() {
  Rscript -e 'source("tools/setup.R")' -e 'wanted <- c("Rcpp", "RcppEigen")' \
    -e 'install.packages(wanted, .libPaths()[1L], repos = cran_mirrors(), quiet = TRUE)' \
    -e 'print(installed.packages(.libPaths()[1L])[wanted, "Version"])' &&
    test_with "$PWD/tools/strict-cxx g++" -O2
}

failed=()
for mode in "${modes[@]}"; do
  echo "== $mode"
  mkdir -p "$work/$mode"
  (export R_LIBS=$work/$mode R_MAKEVARS_USER=$work/$mode.mk && "mode_$mode") || failed+=("$mode")
done
((${#failed[@]})) && echo "Failed: ${failed[*]}"
echo "$((${#modes[@]} - ${#failed[@]})) passed, ${#failed[@]} failed"
((${#failed[@]} == 0))
