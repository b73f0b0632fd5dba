# What .ci/python needs: micromamba create -y -p DIR -f .ci/environment.yml
channels:
  - conda-forge
dependencies:
  - python=3.12
  - dask-core
  - distributed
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
