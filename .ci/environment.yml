# What .ci/run needs: micromamba create -y -p DIR -f .ci/environment.yml
channels:
  - conda-forge
dependencies:
  - python=3.12
  - dask-core
  - distributed
  - golangci-lint
  - h5py
  - hatchling
  - mypy
  - numpy
  - pillow
  - pip
  - pytest
  - ruff
  - scikit-learn
  - scipy
  - tensorly
  - threadpoolctl
  - tifffile
  - xarray
  - zarr
