# Instruments the whole build as GMRF_SANITIZE says, with the standard library's and Eigen's
# assertions on. The first finding ends the program.
if(GMRF_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined)
  # Eigen would otherwise allocate differently here and in the tests, which are not instrumented.
  add_compile_definitions(GMRF_SANITIZE_ADDRESS _GLIBCXX_ASSERTIONS EIGEN_MALLOC_ALREADY_ALIGNED=1)
elseif(GMRF_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
  add_compile_definitions(GMRF_SANITIZE_THREAD)
else()
  message(FATAL_ERROR "GMRF_SANITIZE is '${GMRF_SANITIZE}'; it must be address, thread or empty")
endif()
add_compile_options(${sanitizers} -fno-sanitize-recover=all -O1 -UNDEBUG -g1 -fno-omit-frame-pointer
  -fdebug-prefix-map=${PROJECT_BINARY_DIR}=.)
add_link_options(${sanitizers})
