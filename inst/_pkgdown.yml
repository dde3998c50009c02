template:
  bootstrap: 5

reference:
  - title: Fit
    contents: [rbmnet, rbmnet.control]
  - title: Use a fit
    contents:
      - matches("^(coef|predict|print|summary|plot|simulate|tidy|update|assess)\\.rbmnet$")
      - signatures
      - write_gmt
  - title: Tune
    contents:
      - matches("cv\\.rbmnet|stability\\.rbmnet")
  - title: Deep networks
    contents:
      - matches("dbnet")
      - finetune.control
  - title: Cardinality inference
    contents:
      - starts_with("cardinality_")
  - title: Files and data
    contents:
      - starts_with("read_")
      - match_samples
      - tcga_laml
