# What the build needs, for machines without apt:
#   conda env create -f cmake/environment.yml && conda activate gmrf
name: gmrf
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc>=16
  - gxx>=16
  - cmake>=4.4
  - ninja
  # The core
  - eigen
  - suitesparse
  - tbb-devel
  - libhwy
  # Models and fitting
  - nlopt
  # The program and the examples
  - cli11
  - fast_float
  - nlohmann_json
  - libpng
  - libtiff
  - libjpeg-turbo
  - libexif
  - libgdal-core
  - zlib
  # The tests
  - libboost-devel
