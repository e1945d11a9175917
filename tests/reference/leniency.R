# Synthetic ratings in three designs, and lme4's model of faces and raters. Run it in this folder: Rscript leniency.R
set.seed(2)
all <- expand.grid(face = 1:16, rater = 1:10)
all$rating <- round(4 + rnorm(16)[all$face] + rnorm(10, 0, 0.9)[all$rater] + rnorm(160, 0, 0.8))
own_block <- (all$face <= 8) == (all$rater <= 5)
designs <- list(some = runif(160) < 0.45, blocks = own_block, anchor = own_block | all$face == 1)
rows <- lapply(names(designs), function(design) {
  seen <- all[designs[[design]], ]
  fit <- lme4::lmer(rating ~ 1 + (1 | face) + (1 | rater), seen)
  leniency <- lme4::ranef(fit)$rater[as.character(seen$rater), 1]
  data.frame(design, seen, face_mean = round(ave(seen$rating - leniency, seen$face), 5))
})
write.csv(do.call(rbind, rows), "leniency.csv", row.names = FALSE, quote = FALSE)
