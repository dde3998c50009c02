template:
  bootstrap: 5

reference:
  - title: Fit
    contents: [rbmnet, rbmnet.control]
  - title: Use a fit
    contents:
      - matches("^(coef|predict|print|summary|plot|simulate|tidy|update|assess)\\.rbmnet$")
      - shorten
      - signatures
      - flip_units
      - write_gmt
      - write_signatures
      - fitted.rbmnet
  - title: From units to findings
    contents: [enrich, associate, match_units, unitnames, plot.associate.rbmnet, plot.summary.rbmnet]
  - title: Another cohort, and a report
    contents: [validate_units, map_features, write_report, sample-matching, gene-matching]
  - title: In other frameworks
    contents: [step_rbmnet, runRBM]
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
