# Which file may include which. docs/architecture.md gives the reasons.

# Each folder of src/ and include/gmrf/ uses itself and those before it,
set(folders support sparse solver field geometry models likelihoods inference formula recipes imaging
  distributed io cli c bindings)
# or, where they are listed, only these.
set(uses_imaging support sparse solver field imaging)
set(uses_distributed support sparse solver field distributed)

# Pairs of regular expressions: a header, and the only files that may include it.
set(confined
  "^(oneapi|tbb)/" "^src/support/threads\\.cpp$"
  "^hwy/|^solver/dense/(targets|.*_inl)\\.hpp$" "^src/solver/dense/|^src/imaging/patch_rows\\.cpp$"
  "cholmod\\.h$|^solver/suitesparse/session\\.hpp$" "^src/solver/suitesparse/"
  "^(gdal|cpl_|ogr_)|^io/gis/gdal/" "^src/io/gis/gdal/"
  "^(petsc|mpi\\.h$)" "^(src|include/gmrf)/distributed/|^src/cli/mpi/")

# What a public header may not show: the types of CHOLMOD, of SIMD and of threads.
set(private_names "cholmod_|hwy::|HWY_|__m[0-9]|tbb::|std::(j?thread|[a-z_]*mutex|atomic|future)")

# Appends to `faults` what is wrong with `file`, which is in `folder`, including `header`.
function(check_include file folder header is_quoted)
  set(pairs ${confined})
  while(pairs)
    list(POP_FRONT pairs headers owners)
    if(header MATCHES "${headers}" AND NOT file MATCHES "${owners}")
      list(APPEND faults "${file}: ${header} is only for ${owners}")
    endif()
  endwhile()

  list(FIND folders "${folder}" rank)
  math(EXPR count "${rank} + 1")
  list(SUBLIST folders 0 ${count} allowed)
  if(DEFINED uses_${folder})
    set(allowed ${uses_${folder}})
  endif()
  string(REGEX REPLACE "^(gmrf/)?([^/]+).*" "\\2" used "${header}")
  if(header MATCHES "\\.\\./" OR (is_quoted AND NOT header MATCHES "/"))
    list(APPEND faults "${file}: ${header} must be named from src/ or include/")
  elseif(file MATCHES "^include/" AND used IN_LIST folders AND NOT header MATCHES "^gmrf/")
    list(APPEND faults "${file}: ${header} is not public")
  elseif(folder AND header MATCHES "/" AND NOT used IN_LIST allowed
         AND (is_quoted OR used IN_LIST folders))
    list(APPEND faults "${file}: ${folder}/ may not use ${header}")
  endif()
  set(faults "${faults}" PARENT_SCOPE)
endfunction()

# Sets `faults` to a message for each rule that the tree at `root` breaks.
function(check_layout root)
  set(faults "")
  file(GLOB_RECURSE files RELATIVE ${root} ${root}/src/*.[ch]pp ${root}/include/*.h*)
  foreach(file IN LISTS files)
    # The headers that gather the whole interface are in no folder.
    set(folder "")
    if(file MATCHES "^(src|include/gmrf)/([^/]+)/")
      set(folder ${CMAKE_MATCH_2})
    endif()
    if(NOT folder IN_LIST folders AND NOT file MATCHES "^include/gmrf/[^/]+$")
      list(APPEND faults "${file}: its folder has no place in the order")
      continue()
    endif()
    file(READ ${root}/${file} text)
    string(REGEX MATCHALL "# *include *[<\"][^>\"]+" lines "${text}")
    foreach(line IN LISTS lines)
      string(REGEX MATCH "(<|(\"))(.+)" parts "${line}")
      string(LENGTH "${CMAKE_MATCH_2}" is_quoted)
      check_include(${file} "${folder}" ${CMAKE_MATCH_3} ${is_quoted})
    endforeach()
    if(file MATCHES "^include/" AND text MATCHES "${private_names}")
      list(APPEND faults "${file}: a public header may not show ${CMAKE_MATCH_0}")
    endif()
  endforeach()
  set(faults "${faults}" PARENT_SCOPE)
endfunction()
