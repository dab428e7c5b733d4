# For --software-deployment-method conda, in a clone. The script beside this file then installs reshift.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
