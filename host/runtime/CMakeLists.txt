npusim_library(runtime USES options assembly samples compiler driver report artifacts)
