# RBMNET_KERNELS keeps the whole suite to one of the narrower instruction sets.
withr::local_options(rbmnet.kernels = Sys.getenv("RBMNET_KERNELS", "avx512"),
                     .local_envir = teardown_env())
