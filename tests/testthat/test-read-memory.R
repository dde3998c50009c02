test_that("the memory limit is the least that the machine, a cgroup, ulimit or a scheduler sets", {
  root <- withr::local_tempdir()
  withr::local_options(rbmnet.memory = NULL)
  withr::local_envvar(SLURM_MEM_PER_NODE = NA, SLURM_MEM_PER_CPU = NA, LSB_CG_MEMLIMIT = NA,
                      PBS_RESC_MEM = NA)
  limit_with <- function(path, ...) {
    write_text(c(...), file.path(root, path))
    memory_limit(root)
  }
  expect_identical(limit_with("proc/meminfo", "MemTotal:    9000000 kB", "MemFree: 1 kB"), 9216e6)
  limit_with("proc/self/cgroup", "0::/jobs/7/step", "4:cpu,memory:/old/8", "3:pids:/other")
  expect_identical(limit_with("sys/fs/cgroup/jobs/7/step/memory.max", "max"), 9216e6)
  expect_identical(limit_with("sys/fs/cgroup/other/memory.max", "1"), 9216e6)
  expect_identical(limit_with("sys/fs/cgroup/jobs/7/memory.max", "8000000000"), 8e9)
  expect_identical(limit_with("sys/fs/cgroup/memory/old/8/memory.limit_in_bytes", "7000000000"),
                   7e9)
  expect_identical(limit_with("proc/self/limits", "Max data size   unlimited   unlimited  bytes",
                              "Max address space   6000000000   unlimited   bytes"), 6e9)
  withr::local_envvar(SLURM_MEM_PER_NODE = "0")
  expect_identical(memory_limit(root), 6e9)
  withr::local_envvar(SLURM_MEM_PER_CPU = "1024", SLURM_CPUS_ON_NODE = "4")
  expect_identical(memory_limit(root), 2^32)
  withr::local_envvar(LSB_CG_MEMLIMIT = "0x80000000")
  expect_identical(memory_limit(root), 2^31)
})
