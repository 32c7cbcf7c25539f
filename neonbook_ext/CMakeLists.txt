# Builds each kernel text once for each back end, as neonbook_ext/compiled/<back end>/<name>.so.
cmake_minimum_required(VERSION 3.20)
project(neonbook_ext C)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(Threads REQUIRED)

# These must match the features that neonbook/operators/backends.py asks of the CPU.
set(FLAGS_neon -DBLOCKS=1 -march=armv8-a)
set(FLAGS_neon_dot -DBLOCKS=1 -march=armv8.2-a+dotprod+fp16)
set(FLAGS_simde -DBLOCKS=1)
set(FLAGS_avx2 -DBLOCKS=2 -mavx2 -mfma -mf16c)
set(FLAGS_avx512 -DBLOCKS=4 -mfma -mf16c -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vnni)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(NARROW_BACKENDS neon neon_dot)
else()
  set(NARROW_BACKENDS simde)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import simde_py; print(simde_py.__path__[0], end='/simde')"
    OUTPUT_VARIABLE SIMDE COMMAND_ERROR_IS_FATAL ANY)
  include_directories(SYSTEM ${SIMDE})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set(WIDE_BACKENDS avx2 avx512)
  endif()
endif()

set(HERE ${CMAKE_CURRENT_SOURCE_DIR})
set(OUT ${CMAKE_CURRENT_BINARY_DIR})
include_directories(${HERE} ${HERE}/bindings ${OUT})
# Contraction would fuse a multiply and an add that Arm rounds apart. Kernels reinterpret scratch
# freely, and rely on inlining and unrolling to turn constant arguments into straight-line code.
add_compile_options(-O3 -ffp-contract=off -fno-strict-aliasing -fwrapv -fvisibility=hidden
  "-DCYTHON_INLINE=inline __attribute__((always_inline))"
  $<$<C_COMPILER_ID:GNU>:--param=max-completely-peeled-insns=2000>)

option(SANITISE "Stop at any bad memory access or undefined behaviour" OFF)
if(SANITISE)
  add_compile_options(-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

file(GLOB TEXTS CONFIGURE_DEPENDS kernels/*.py)
file(GLOB_RECURSE GENERATORS CONFIGURE_DEPENDS bindings/*.py bindings/*.txt)
add_custom_command(OUTPUT ${OUT}/neon.pxd DEPENDS ${GENERATORS}
  COMMAND ${Python_EXECUTABLE} ${HERE}/bindings/generate.py ${OUT})
add_custom_target(declarations DEPENDS ${OUT}/neon.pxd)

function(cythonize target source module)
  add_custom_command(OUTPUT ${OUT}/${target}.c DEPENDS ${source} ${ARGN} runtime.pxd VERBATIM
    COMMAND ${Python_EXECUTABLE} -m cython -3 -I ${HERE}/.. -I ${HERE}/bindings -I ${OUT}
      -X infer_types=True,cdivision=True,legacy_implicit_noexcept=True,binding=False
      --module-name ${module} -o ${OUT}/${target}.c ${source})
  add_custom_target(${target}_c DEPENDS ${OUT}/${target}.c)
endfunction()

function(bind name width)
  string(TOUPPER ${width}_BACKENDS backends)
  add_dependencies(${name}_${width}_c declarations)
  foreach(backend ${${backends}})
    set(target ${name}_${backend})
    Python_add_library(${target} MODULE ${OUT}/${name}_${width}.c)
    add_dependencies(${target} ${name}_${width}_c)
    target_compile_options(${target} PRIVATE ${FLAGS_${backend}})
    if(width STREQUAL wide)
      target_include_directories(${target} BEFORE PRIVATE bindings/x86)
    endif()
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${backend})
    install(TARGETS ${target} DESTINATION neonbook_ext/compiled/${backend} COMPONENT ${target})
  endforeach()
endfunction()

cythonize(runtime ${HERE}/runtime.pyx neonbook_ext.runtime ${HERE}/layouts.pxi)
Python_add_library(runtime MODULE ${OUT}/runtime.c native/pool.c)
add_dependencies(runtime runtime_c)
target_link_libraries(runtime PRIVATE Threads::Threads)
# Asked directly, since FindPython's NumPy component would not serve a cross-compile.
execute_process(COMMAND ${Python_EXECUTABLE} -c "import numpy; print(numpy.get_include(), end='')"
  OUTPUT_VARIABLE NUMPY COMMAND_ERROR_IS_FATAL ANY)
target_include_directories(runtime SYSTEM PRIVATE ${NUMPY})
install(TARGETS runtime DESTINATION neonbook_ext COMPONENT runtime)

cythonize(intrinsics_narrow ${HERE}/intrinsics.pyx neonbook_ext.compiled.intrinsics ${OUT}/neon.pxd)
bind(intrinsics narrow)
# Thousands of one-line functions: their speed does not matter, and the time to build them does.
set_source_files_properties(${OUT}/intrinsics_narrow.c PROPERTIES COMPILE_OPTIONS -O1)
install(FILES ${OUT}/neon.pyi DESTINATION neonbook COMPONENT stubs)

# A text that imports parallel_for or address_of is a module; the others are parts that modules include.
foreach(text ${TEXTS})
  get_filename_component(name ${text} NAME_WE)
  file(READ ${text} source)
  if(NOT source MATCHES "runtime import [^\n]*(address_of|parallel_for)")
    continue()
  endif()
  add_custom_command(OUTPUT ${OUT}/narrow/${name}.pyx ${OUT}/wide/${name}.pyx
    COMMAND ${Python_EXECUTABLE} ${HERE}/bindings/assemble.py ${name} ${OUT}
    DEPENDS ${TEXTS} bindings/assemble.py)
  add_custom_target(${name}_pyx DEPENDS ${OUT}/narrow/${name}.pyx)
  set(widths narrow)
  if(WIDE_BACKENDS AND source MATCHES "cimports.width")
    list(APPEND widths wide)
  endif()
  foreach(width ${widths})
    cythonize(${name}_${width} ${OUT}/${width}/${name}.pyx neonbook_ext.compiled.${name} ${OUT}/neon.pxd)
    add_dependencies(${name}_${width}_c ${name}_pyx)
    bind(${name} ${width})
  endforeach()
endforeach()

# Each pass needs all the registers to itself, and its loop is short enough for a branch to count.
set(TIGHT_LOOPS -fno-inline-functions-called-once -fno-schedule-insns -funroll-loops
  --param=max-unroll-times=2 --param=max-unswitch-insns=400)
set_source_files_properties(${OUT}/depthwise_dot_narrow.c ${OUT}/depthwise_dot_wide.c PROPERTIES
  COMPILE_OPTIONS "-fno-inline-functions;$<$<C_COMPILER_ID:GNU>:${TIGHT_LOOPS}>")

# Scheduling before registers are allocated makes gcc copy them in and out of load and store groups.
set_source_files_properties(${OUT}/batch_norm_narrow.c PROPERTIES
  COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-fno-schedule-insns>")

# gcc would clone the routines for each caller's constants, and spend an addition on each row's
# address where Arm can index by a register.
set_source_files_properties(${OUT}/transpose_wide.c ${OUT}/reorder_wide.c PROPERTIES
  COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-fno-ipa-cp-clone;-fno-unswitch-loops>")
set_source_files_properties(${OUT}/transpose_narrow.c ${OUT}/reorder_narrow.c PROPERTIES COMPILE_OPTIONS
  "$<$<C_COMPILER_ID:GNU>:-fno-ipa-cp-clone;-fno-unswitch-loops;-fno-tree-slsr;-fno-ivopts;-fno-schedule-insns>")

# gcc would spill the filters' tiles by scheduling early, and add up each tap's address in every row.
# The last two keep loads in pairs, and spare copying a sum between registers as it grows.
set_source_files_properties(${OUT}/filter_narrow.c PROPERTIES
  COMPILE_OPTIONS "$<$<C_COMPILER_ID:GNU>:-fno-schedule-insns;-fno-tree-slsr;-fno-tree-ter;-frename-registers>")
# Unrolled, this fallback would run twice as fast but take nearly four times as long to build.
if(TARGET filter_simde AND NOT SANITISE)
  target_compile_options(filter_simde PRIVATE -O2)
endif()

install(DIRECTORY ../notebooks/ DESTINATION neonbook/notebooks COMPONENT notebooks
  FILES_MATCHING PATTERN *.ipynb PATTERN .ipynb_checkpoints EXCLUDE)
