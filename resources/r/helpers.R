# Run it with: Rscript report.R
#
# It fits each model again and prints R's estimates beside Countwise's. `agreement` then has a row for each model.
# It uses MASS, pscl and sandwich, and geepack, glmmTMB and survey for the models that need them.
#
# Where conventions differ
# - Dispersion: Countwise gives alpha, with variance mu + alpha mu^2. R gives theta, which is 1 / alpha.
# - Hurdle models: pscl models the chance of a count above zero, and Countwise that of a zero. The signs of pscl's
#   zero part are turned below.
# - Negative binomial errors: glm.nb uses the expected information and holds theta fixed, while Countwise uses the
#   observed information of all parameters, as Stata does. Those errors are worked out below from R's fit.
# - Robust errors are HC0 times n / (n - 1), and clustered ones the sandwich times G / (G - 1), as in Stata.
# - Boundaries: where a parameter has no finite estimate Countwise gives none (NA here), and the errors of the limiting
#   model. R stops at some large value. R may also stop at a lower peak of the likelihood: compare the two.
# - Spikes: a zero part with numeric predictors can fence off a few zeros exactly, with coefficients that run to
#   infinity. That raises the likelihood but estimates nothing, so Countwise reports the best proper fit instead.
# - Mixed models: glmmTMB uses Laplace's approximation, as Countwise does for several random terms. For one intercept
#   Countwise uses adaptive quadrature; they differ most when subjects have few rows or small counts.
# - GEE: geepack estimates the working correlation in another way, most of all for AR(1).
# - The distribution-free ZIP's two estimating equations are the score equations of pscl's ZIP.
# - Surveys: svyglm takes one degree of freedom from the design's for each predictor. Countwise keeps the design's, but
#   gives fewer to an estimate that rests on a few clusters, so the same errors may give other p-values.
# - Generalised Poisson: glmmTMB may not reach a variance below the mean.

options(contrasts = c("contr.treatment", "contr.poly"), width = 200)
exact <- glm.control(epsilon = 1e-11, maxit = 200)
delayedAssign("settled", geepack::geese.control(epsilon = 1e-8, maxit = 200))
agreement <- NULL

# ---- Terms ----

# A restricted cubic spline (Harrell 2015, equation 2.25), scaled by the square of the knots' range.
rcs <- function(x, knots) {
  k <- length(knots)
  cube <- function(j) pmax(x - knots[j], 0)^3
  bend <- function(j) {
    cube(j) - (cube(k - 1) * (knots[k] - knots[j]) - cube(k) * (knots[k - 1] - knots[j])) / (knots[k] - knots[k - 1])
  }
  unname(cbind(x, sapply(seq_len(k - 2), bend) / (knots[k] - knots[1])^2))
}

bands <- function(x, cuts) factor(findInterval(x, cuts), levels = 0:length(cuts))

# The columns of a term, without those that can be worked out from others.
columns <- function(..., keep) {
  coded <- function(x) if (is.factor(x)) diag(nlevels(x))[as.integer(x), -1, drop = FALSE] else as.matrix(x)
  times <- function(a, b) do.call(cbind, lapply(seq_len(ncol(a)), function(j) a[, j] * b))
  unname(Reduce(times, lapply(list(...), coded))[, keep, drop = FALSE])
}

# ---- Marginalised zero inflation (Long and colleagues 2014), which no package here has ----

marginalised <- function(count, zero, d, dist, link, dispformula = ~1, start = NULL) {
  x <- list(model.matrix(count, d), model.matrix(zero, d), model.matrix(dispformula, d))[1:(2 + (dist == "negbin"))]
  offset <- model.offset(model.frame(count, d))
  if (is.null(offset)) offset <- rep(0, nrow(d))
  part <- rep(seq_along(x), sapply(x, ncol))
  logliks <- function(at) {
    omega <- make.link(link)$linkinv(at[, 2])
    mu <- exp(at[, 1] + offset) / (1 - omega)
    chance <- if (dist == "negbin") dnbinom(d$y, exp(-at[, 3]), mu = mu, log = TRUE) else dpois(d$y, mu, log = TRUE)
    ifelse(d$y == 0, log(omega + (1 - omega) * exp(chance)), log1p(-omega) + chance)
  }
  linear <- function(b) sapply(seq_along(x), function(j) x[[j]] %*% b[part == j])
  scores <- function(b) {
    moved <- function(j, step) logliks(sweep(linear(b), 2, step * (seq_along(x) == j), "+"))
    do.call(cbind, lapply(seq_along(x), function(j) x[[j]] * (moved(j, 1e-5) - moved(j, -1e-5)) / 2e-5))
  }
  if (is.null(start)) start <- c(glm.fit(x[[1]], d$y, offset = offset, family = quasipoisson())$coefficients, -1)
  scale <- 1 / sqrt(colMeans(do.call(cbind, x)^2))
  found <- optim(c(start, numeric(length(part) - length(start))), function(b) -sum(logliks(linear(b))),
    function(b) -colSums(scores(b)),
    method = "BFGS", hessian = TRUE,
    control = list(reltol = 1e-15, maxit = 5000, parscale = scale, ndeps = 1e-4 * scale)
  )
  fit <- list(coefficients = found$par[part < 3], loglik = -found$value, scores = scores(found$par))
  structure(c(fit, list(vcov = solve(found$hessian, tol = 0))), class = "marginalised")
}

logLik.marginalised <- function(object, ...) object$loglik
vcov.marginalised <- function(object, ...) object$vcov
estfun.marginalised <- function(x, ...) x$scores
bread.marginalised <- function(x, ...) x$vcov * nrow(x$scores)

# ---- Standard errors, for the data in `d` ----

robust <- function(fit, d) sandwich::sandwich(fit) * nrow(d) / (nrow(d) - 1)

clustered <- function(fit, d) sandwich::vcovCL(fit, cluster = d$cluster, type = "HC0", cadjust = TRUE)

units_in <- function(d) split(seq_len(nrow(d)), if (is.null(d[["cluster"]])) seq_len(nrow(d)) else d$cluster)

# For each row or cluster of a Poisson or binomial fit: the one-step shift of the coefficients without it, what the inverse
# information gains without it, and the part of the shift's square that the model's own variation explains.
deletions <- function(fit, d, contrast) {
  x <- model.matrix(fit)
  residual <- d$y - fitted(fit) * fit$prior.weights
  mu <- fit$family$variance(fitted(fit)) * fit$prior.weights
  information <- crossprod(x, mu * x)
  reach <- drop(x %*% MASS::ginv(information, tol = 1e-14) %*% contrast)
  noise <- reach^2 * d$y * all(d$y == round(d$y))
  if (fit$family$link == "logit") noise <- noise * (d$most - d$y) / pmax(d$most - 1, 1)
  if (is.null(d[["cluster"]])) {
    rest <- 1 - hatvalues(fit)
    inflation <- ifelse(rest > 1e-6, 1 / rest, 0)
    return(cbind(shift = reach * residual * inflation, gain = reach^2 * mu * inflation, noise))
  }
  t(sapply(units_in(d), function(rows) {
    own <- x[rows, , drop = FALSE]
    without <- MASS::ginv(information - crossprod(own, mu[rows] * own), tol = 1e-14) %*% contrast
    score <- if (is.null(fit[["scores"]])) crossprod(own, residual[rows]) else colSums(fit$scores[rows, , drop = FALSE])
    c(shift = sum(without * score), gain = sum(own %*% without * (mu * reach)[rows]), noise = sum(noise[rows]))
  }))
}

# HC3 or, with clusters, the sum of squares of the one-step changes on leaving out each cluster.
leave_one_out <- function(fit, d) {
  if (is.null(d[["cluster"]]) && max(hatvalues(fit)) < 1 - 1e-6) return(sandwich::vcovHC(fit, type = "HC3"))
  crossprod(apply(diag(length(coef(fit))), 2, function(contrast) deletions(fit, d, contrast)[, "shift"]))
}

# A contrast's own degrees of freedom: Countwise's variant of Satterthwaite's approximation.
degrees_of_freedom <- function(fit, d, contrast) {
  unit <- as.data.frame(deletions(fit, d, contrast))
  observed <- pmax(unit$shift^2 - unit$noise, 0) / sum(unit$shift^2)
  most <- if (is.null(d[["cluster"]])) fit$df.residual else nrow(unit) - 1
  min(most, 2 / sum(observed^2), 2 / sum((unit$gain / sum(unit$gain))^2))
}

# The same errors for a zero-truncated negative binomial, with leverages for the mean and the dispersion apart.
truncated_leave_one_out <- function(fit, d) {
  is_poisson <- family(fit)$family == "truncated_poisson"
  at <- cbind(predict(fit, type = "link"), if (is_poisson) Inf else log(sigma(fit)))
  loglik <- function(at) {
    chance <- function(y) dnbinom(y, mu = exp(at[, 1]), size = exp(at[, 2]), log = TRUE)
    chance(d$y) - log(-expm1(chance(0)))
  }
  parts <- list(model.matrix(fit), matrix(1, nrow(d)))[if (is_poisson) 1 else 1:2]
  scores <- lapply(seq_along(parts), function(part) {
    x <- parts[[part]]
    moved <- function(step) loglik(at + outer(rep(step, nrow(d)), 1:2 == part))
    slope <- (moved(1e-4) - moved(-1e-4)) / 2e-4
    curve <- pmax(2 * moved(0) - moved(1e-4) - moved(-1e-4), 0) / 1e-8
    information <- crossprod(x, curve * x)
    do.call(cbind, lapply(units_in(d), function(rows) {
      own <- x[rows, , drop = FALSE]
      information %*% MASS::ginv(information - crossprod(own, curve[rows] * own)) %*% crossprod(own, slope[rows])
    }))
  })
  kept <- seq_len(sum(sapply(parts, ncol)))
  tcrossprod(fit$sdr$cov.fixed[kept, kept] %*% do.call(rbind, scores))
}

# Rows for the visits that were missed: copies of the subject's latest ones, with the exposure usual for both.
stand_ins <- function(d, time, group) {
  of_period <- as.vector(tapply(d$offset, d$period, mean))
  of_subject <- as.vector(tapply(d$offset - of_period[d$period], d$cluster, mean))
  do.call(rbind, lapply(2:max(d$period), function(period) {
    now <- d[d$period == period, ]
    past <- d[d$period < period & !d$cluster %in% now$cluster, ]
    rows <- past[past$period == ave(past$period, past$cluster, FUN = max), ]
    if (!is.null(group)) rows[[group]][] <- vapply(seq_len(nrow(rows)), function(row) {
      own <- rows[[group]][row]
      alike <- d$cluster[d$period == rows$period[row] & d[[group]] == own]
      votes <- tabulate(tapply(as.integer(now[[group]]), now$cluster, max)[as.character(alike)], nlevels(own))
      if (max(votes) > votes[own]) levels(own)[which.max(votes)] else as.character(own)
    }, "")
    rows[[time]][] <- if (is.factor(d[[time]])) now[[time]][1] else mean(now[[time]])
    rows$offset <- of_period[period] + of_subject[rows$cluster]
    rows$period[] <- period
    rows
  }))
}

# A Poisson fit moved to where each missed visit counts as what the subject's earlier departures from the mean predict.
missed_visits <- function(fit, d, period, time, group) {
  d$period <- match(period, sort(unique(period)))
  d$offset <- if (is.null(d[["exposure"]])) 0 else log(d$exposure)
  every <- rbind(d, stand_ins(d, time, group))
  x <- model.matrix(delete.response(terms(fit)), every)
  is_seen <- seq_len(nrow(every)) <= nrow(d)
  by_cell <- function(values) tapply(values, every[c("cluster", "period")], sum, default = 0)
  events <- by_cell(every$y * is_seen)
  seen <- by_cell(is_seen) > 0
  earlier <- t(apply(seen, 1, function(visits) cumsum(cummax(visits)))) - 1
  of_means <- seq_len(ncol(x))
  scores <- function(unknowns) {
    mu <- drop(exp(x %*% unknowns[of_means] + every$offset))
    due <- by_cell(mu)
    share <- 0 * due
    last <- pooled <- matrix(0, nrow(due), 2)
    departure <- function(totals) totals[, 1] / (totals[, 2] + 1)
    of_slopes <- 0
    for (visit in seq_len(ncol(due))) {
      after <- outer(pmin(earlier[, visit], 3), 1:3, "==")
      history <- cbind(departure(last) * after, departure(pooled) * after[, -1])
      share[, visit] <- history %*% unknowns[-of_means]
      surprise <- seen[, visit] * (events[, visit] - due[, visit] * (1 + share[, visit]))
      pooled <- pooled + last
      of_slopes <- of_slopes + history * surprise / (2 + pmax(departure(pooled), -1))
      last <- cbind(due[, visit] * share[, visit] + surprise, due[, visit])
    }
    residuals <- ifelse(is_seen, every$y - mu, mu * share[cbind(every$cluster, every$period)])
    cbind(rowsum(x * residuals, every$cluster), of_slopes)
  }
  totals <- function(at) colSums(scores(at)) - c(0 * of_means, 0.25 * mean(events[seen]) * at[-of_means])
  unknowns <- c(coef(fit), numeric(5))
  steps <- diag(1e-6 / c(apply(abs(x), 2, max), rep(1, 5)))
  for (iteration in 1:50) {
    jacobian <- apply(steps, 2, function(step) (totals(unknowns + step) - totals(unknowns - step)) / (2 * sum(step)))
    change <- solve(-jacobian, totals(unknowns))
    unknowns <- unknowns + change
    if (max(abs(change / diag(steps))) < 1e-3) break
  }
  pulls <- solve(-jacobian, t(scores(unknowns)))[of_means, ]
  x <- x[is_seen, , drop = FALSE]
  fit$coefficients <- unknowns[of_means]
  fit$fitted.values <- drop(exp(x %*% coef(fit) + d$offset))
  own <- x * (d$y - fitted(fit))
  rest <- t(pulls) %*% crossprod(x, fitted(fit) * x) - rowsum(own, d$cluster)
  fit$scores <- own + (rest / tabulate(d$cluster))[d$cluster, , drop = FALSE]
  fit
}

# The same errors for a logistic regression with clusters.
logistic_leave_one_out <- function(fit, d) {
  x <- model.matrix(fit)
  risk <- fitted(fit)
  information <- function(rows) crossprod(x[rows, , drop = FALSE], (risk * (1 - risk))[rows] * x[rows, , drop = FALSE])
  whole <- information(TRUE)
  tcrossprod(sapply(units_in(d), function(rows) {
    MASS::ginv(whole - information(rows), tol = 1e-14) %*% crossprod(x[rows, , drop = FALSE], (d$y - risk)[rows])
  }))
}

# The mean with everyone put in each group, against that with everyone in the first; by the delta method.
overall_effect <- function(fit, d, group, errors = leave_one_out) {
  average <- function(level) {
    d[[group]][] <- level
    x <- model.matrix(formula(fit), d)
    rate <- drop(x %*% coef(fit))
    rate <- if (identical(family(fit)$link, "logit")) plogis(rate) else exp(rate)
    mu <- rate * if (is.null(d[["exposure"]])) 1 else d$exposure
    if (!is.null(d[["sampling_weight"]])) mu <- mu * d$sampling_weight
    c(log(mean(mu)), colSums(mu * (1 - rate * identical(family(fit)$link, "logit")) * x) / sum(mu))
  }
  means <- sapply(levels(d[[group]]), average)
  contrasts <- means[, -1, drop = FALSE] - means[, 1]
  gradients <- contrasts[-1, , drop = FALSE]
  vcov <- t(gradients) %*% errors(fit, d) %*% gradients
  df <- if (identical(errors, leave_one_out)) apply(gradients, 2, degrees_of_freedom, fit = fit, d = d) else Inf
  p <- 2 * pt(-abs(contrasts[1, ]) / sqrt(diag(vcov)), df)
  structure(list(estimate = contrasts[1, ], vcov = vcov, df = df, p = unname(p), gradients = gradients), class = "effect")
}

# Errors for nested or crossed levels. `by` has, for each coefficient or group's effect, the columns whose units
# Countwise left out in turn: the leading one, and any that cross it. Unequal `blocks` count as fewer.
by_design <- function(fit, d, by, blocks, group = NULL) {
  effect <- if (is.null(group)) list(estimate = coef(fit), gradients = diag(length(coef(fit)))) else overall_effect(fit, d, group)
  found <- sapply(seq_along(by), function(i) {
    part <- function(units) {
      d$cluster <- as.integer(factor(units))
      contrast <- effect$gradients[, i]
      c(sum(deletions(fit, d, contrast)[, "shift"]^2), degrees_of_freedom(fit, d, contrast))
    }
    lead <- d[[by[[i]][1]]]
    parts <- cbind(part(lead))
    events <- rowsum(d$y, lead)
    if (blocks[i]) parts[2] <- min(parts[2], max(sum(events)^2 / sum(events^2) - 1, 1))
    for (other in d[by[[i]][-1]]) {
      theirs <- part(other)
      parts <- cbind(parts, c(max(theirs[1] - min(part(paste(lead, other))[1], parts[1]), 0), theirs[2]))
    }
    c(sum(parts[1, ]), min(sum(parts[1, ])^2 / sum(parts[1, ]^2 / parts[2, ]), parts[2]))
  })
  p <- 2 * pt(-abs(effect$estimate) / sqrt(found[1, ]), found[2, ])
  structure(list(estimate = effect$estimate, vcov = diag(found[1, ], length(by)), p = unname(p)), class = "effect")
}

# Each row's or cluster's events over its time at risk.
units_of <- function(d, group) {
  unit <- if (is.null(d[["cluster"]])) seq_len(nrow(d)) else d$cluster
  time <- if (is.null(d[["exposure"]])) rep(1, nrow(d)) else d$exposure
  rate <- rowsum(d$y, unit, reorder = FALSE) / rowsum(time, unit, reorder = FALSE)
  data.frame(rate = signif(c(rate), 11), group = d[[group]][!duplicated(unit)])
}

# ---- Tables of totals ----

poisson_errors <- function(fit, d) vcov(fit, dispersion = 1)

# Midway between HC2 and HC3. A row that is fitted exactly says nothing about chance variation.
midway_errors <- function(fit, d) {
  sandwich::vcovHC(fit, omega = function(residuals, diaghat, df) {
    ifelse(diaghat < 1 - 1e-6, residuals^2 / (1 - diaghat)^1.5, 0)
  })
}

# Each group's events over its exposure, with exact limits.
exact_rates <- function(y, exposure, group, level) {
  rate <- function(y, exposure) with(poisson.test(y, exposure, conf.level = level), c(estimate, conf.int))
  c(mapply(rate, rowsum(y, group), rowsum(exposure, group)))
}

# Each group's rate in a population with the strata of the `standard` rows, and its events over those expected.
standardised <- function(y, exposure, group, stratum, standard) {
  people <- c(xtabs(exposure * standard ~ stratum))
  own <- xtabs(exposure ~ stratum + group)[people > 0, , drop = FALSE]
  events <- xtabs(y ~ stratum + group)[people > 0, , drop = FALSE]
  rates <- (c(xtabs(y * standard ~ stratum)) / people)[people > 0]
  c(colSums(proportions(people[people > 0]) * events / own), colSums(events) / colSums(rates * own))
}

# ---- One series ----

# `fits` are the Poisson fits of a series and of any control. Their working response is fitted by generalised least
# squares at each pair of an AR(1) correlation and its share of the variance, and the results are averaged by the
# restricted likelihood. The inverse of an AR(1) correlation matrix has three diagonals, which keeps long series quick.
averaged_reml <- function(fits, period, terms, correlations, shares) {
  working <- function(fit) log(fitted(fit)) - (if (is.null(fit$offset)) 0 else fit$offset) + fit$y / fitted(fit) - 1
  z <- Reduce(`-`, lapply(fits, working))
  x <- model.matrix(fits[[1]])
  both <- cbind(x, z) / sqrt(Reduce(`+`, lapply(fits, function(fit) 1 / fitted(fit))))
  n <- nrow(x)
  own <- seq_len(ncol(x))
  at <- function(rho, share) {
    r <- rho^diff(period)
    diagonals <- list(1 + c(r^2 / (1 - r^2), 0) + c(0, r^2 / (1 - r^2)), -r / (1 - r^2))
    q <- Matrix::bandSparse(n, k = 0:1, diagonals = diagonals, symmetric = TRUE)
    m <- (1 - share) * q + share * Matrix::Diagonal(n)
    products <- as.matrix(Matrix::crossprod(q %*% both, Matrix::solve(m, both)))
    inverse <- solve(products[own, own])
    b <- drop(inverse %*% products[own, -own])
    variance <- (products[-own, -own] - sum(b * products[own, -own])) / (n - ncol(x))
    sizes <- Matrix::determinant(m)$modulus + sum(log(1 - r^2)) - determinant(inverse)$modulus
    c(-(sizes + (n - ncol(x)) * log(variance)) / 2, b[terms], sqrt(variance * diag(inverse)[terms]))
  }
  grid <- expand.grid(rho = correlations, share = shares)
  found <- mapply(at, grid$rho, grid$share)
  weight <- proportions(exp(found[1, ] - max(found[1, ])) * (1 + grid$rho))
  b <- found[1 + seq_along(terms), , drop = FALSE]
  se <- found[1 + length(terms) + seq_along(terms), , drop = FALSE]
  estimate <- drop(b %*% weight)
  p <- 2 * pmin(pt(b / se, n - ncol(x)) %*% weight, pt(-b / se, n - ncol(x)) %*% weight)
  vcov <- diag(drop((se^2 + (b - estimate)^2) %*% weight), length(terms))
  structure(list(estimate = estimate, vcov = vcov, p = c(p)), class = "effect")
}

# ---- Surveys ----

# `drawn` has each stratum's clusters in the whole survey. Those with nobody in `d` get a row that subset() leaves out.
survey_design <- function(d, drawn) {
  options(survey.lonely.psu = "adjust")
  absent <- rep(seq_along(drawn), drawn - tabulate(d$survey_stratum[!duplicated(d$survey_cluster)], length(drawn)))
  others <- d[rep(1, length(absent)), ]
  others$survey_stratum <- absent
  others$survey_cluster <- -seq_along(absent)
  whole <- survey::svydesign(~survey_cluster, strata = ~survey_stratum, weights = ~sampling_weight, data = rbind(d, others))
  subset(whole, survey_cluster > 0)
}

# zeroinfl leaves the weights out of its gradient for theta, and so stops short. This climbs the rest of the way.
to_the_top <- function(fit, d) {
  x <- model.matrix(fit, "count")
  z <- model.matrix(fit, "zero")
  part <- rep(1:3, c(ncol(x), ncol(z), 1))
  loglik <- function(b) {
    mu <- exp(x %*% b[part == 1]) * if (is.null(d[["exposure"]])) 1 else d$exposure
    p <- fit$linkinv(z %*% b[part == 2])
    chance <- dnbinom(d$y, exp(b[part == 3]), mu = mu, log = TRUE)
    sum(d$sampling_weight * ifelse(d$y == 0, log(p + (1 - p) * exp(chance)), log1p(-p) + chance))
  }
  scale <- 1 / sqrt(colMeans(cbind(x, z, 1)^2))
  control <- list(fnscale = -1, reltol = 1e-15, maxit = 5000, parscale = scale, ndeps = rep(1e-5, length(part)))
  top <- optim(unname(c(coef(fit), log(fit$theta))), loglik, method = "BFGS", control = control)
  fit$coefficients$count[] <- top$par[part == 1]
  fit$coefficients$zero[] <- top$par[part == 2]
  fit$theta <- exp(top$par[part == 3])
  fit$loglik <- top$value
  fit
}

# Linearised errors of a weighted glm, glm.nb, zeroinfl or hurdle, from numerical derivatives in all its parameters.
linearised <- function(fit, d) {
  has_zero_part <- inherits(fit, c("zeroinfl", "hurdle"))
  x <- if (has_zero_part) list(model.matrix(fit, "count"), model.matrix(fit, "zero")) else list(model.matrix(fit))
  b <- if (has_zero_part) fit$coefficients else list(coef(fit))
  is_binomial <- identical(fit$family$link, "logit")
  at <- mapply(`%*%`, x, b)
  if (!is_binomial && !is.null(d[["exposure"]])) at[, 1] <- at[, 1] + log(d$exposure)
  has_theta <- length(fit$theta) && fit$theta < 1e3 * mean(exp(at[, 1]))
  if (has_theta) {
    x <- c(x, list(matrix(1, nrow(d))))
    at <- cbind(at, log(fit$theta))
  }
  loglik <- function(at) {
    if (is_binomial) return(dbinom(d$y, d$most, plogis(at[, 1]), log = TRUE))
    chance <- function(y) dnbinom(y, if (has_theta) exp(at[, ncol(at)]) else Inf, mu = exp(at[, 1]), log = TRUE)
    if (!has_zero_part) return(chance(d$y))
    p <- fit$linkinv(at[, 2])
    if (inherits(fit, "hurdle")) return(ifelse(d$y == 0, log1p(-p), log(p) + chance(d$y) - log(-expm1(chance(0)))))
    ifelse(d$y == 0, log(p + (1 - p) * exp(chance(0))), log1p(-p) + chance(d$y))
  }
  parts <- seq_along(x)
  slope <- function(f, part) function(at) {
    step <- outer(rep(1e-3, nrow(d)), parts == part)
    (f(at + step) - f(at - step)) / 2e-3
  }
  curve <- function(i, j) crossprod(x[[i]], -d$sampling_weight * slope(slope(loglik, i), j)(at) * x[[j]])
  information <- do.call(rbind, lapply(parts, function(i) do.call(cbind, lapply(parts, curve, i = i))))
  scores <- do.call(cbind, lapply(parts, function(part) slope(loglik, part)(at) * x[[part]]))
  vcov(survey::svytotal(scores %*% solve(information, tol = 0), design))
}

# ---- Simulation ----

two_groups <- function(n, mean, alpha, zeros) {
  group <- rep(1:2, n)
  y <- rnbinom(sum(n), size = 1 / pmax(alpha[group], 1e-12), mu = mean[group]) * (runif(sum(n)) >= zeros[group])
  data.frame(y = y, group = factor(group))
}

shuffled <- function(d, group, unit) {
  mix <- function(x) x[sample.int(length(x))]
  d[[group]] <- switch(unit,
    rows = mix(d[[group]]),
    clusters = mix(d[[group]][!duplicated(d$cluster)])[match(d$cluster, unique(d$cluster))],
    within_clusters = d[[group]][order(d$cluster, runif(nrow(d)))]
  )
  d
}

p_values <- function(d, formula, group) {
  fit <- suppressWarnings(glm(formula, poisson, d))
  units <- units_of(d, group)
  has_clusters <- !is.null(d[["cluster"]])
  wald <- function(errors) if (min(rowsum(d$y, d[[group]])) == 0) NA else overall_effect(fit, d, group, errors)$p[1]
  tried <- function(p) tryCatch(suppressWarnings(p), error = function(e) NA)
  c(
    headline = tried(wald(leave_one_out)),
    poisson = tried(wald(if (has_clusters) clustered else function(fit, d) vcov(fit))),
    poisson_robust = tried(wald(if (has_clusters) clustered else robust)),
    welch = tried(t.test(rate ~ group, units)$p.value),
    wilcoxon = tried(wilcox.test(rate ~ group, units, exact = FALSE)$p.value)
  )
}

# The root mean squared error, in percentage points, of a risk curve fitted to one sample from a population.
sample_error <- function(formula, people, cases, size) {
  d <- data.frame(x = seq_along(people) - 1, people, cases)[people > 0, ]
  cells <- rep(seq_len(2 * nrow(d)), c(d$cases, d$people - d$cases))
  d$drawn <- matrix(tabulate(sample(cells, size), 2 * nrow(d)), ncol = 2)
  risk <- fitted(suppressWarnings(glm(update(formula, drawn ~ .), binomial, d)))
  100 * sqrt(weighted.mean((risk - d$cases / d$people)^2, d$people))
}

# ---- Comparing ----

begin <- function(title) {
  analysis <<- title
  cat("\n", strrep("=", 100), "\n", title, "\n", sep = "")
}

describe <- function(d, titles) cat(nrow(d), " observations\n", paste0("  ", names(titles), ": ", titles, "\n"), sep = "")

# `gap` is the largest gap between estimates, in standard errors; `se_gap` that between errors, as a share.
record <- function(model, verdict, gap = NA, se_gap = NA, loglik_gap = NA) {
  agreement <<- rbind(agreement, data.frame(analysis, model, verdict, gap, se_gap, loglik_gap))
  cat(model, ": ", verdict, "\n", sep = "")
}

estimates_of <- function(fit) {
  if (inherits(fit, "effect")) return(fit$estimate)
  if (inherits(fit, "glmmTMB")) return(c(glmmTMB::fixef(fit)$cond, glmmTMB::fixef(fit)$zi))
  if (inherits(fit, "hurdle")) return(c(coef(fit, "count"), -coef(fit, "zero")))
  coef(fit)
}

# The coefficients' covariance from the observed information of a negative binomial fit, allowing for theta.
observed_errors <- function(fit) {
  x <- model.matrix(fit)
  y <- fit$y
  mu <- fitted(fit)
  theta <- fit$theta
  own <- crossprod(x, theta * mu * (theta + y) / (theta + mu)^2 * x)
  cross <- crossprod(x, (y - mu) * mu / (theta + mu)^2)
  of_theta <- sum(trigamma(theta) - trigamma(y + theta) - 1 / theta + 2 / (theta + mu) - (y + theta) / (theta + mu)^2)
  if (theta > 1e3 * mean(mu)) vcov(fit) else solve(own - tcrossprod(cross) / of_theta, tol = 0)
}

own_errors <- function(fit, d) {
  if (inherits(fit, "negbin")) return(observed_errors(fit))
  if (inherits(fit, "effect")) fit$vcov else if (inherits(fit, "glmmTMB")) fit$sdr$cov.fixed else vcov(fit)
}

is_spike <- function(fit, se) inherits(fit, "zeroinfl") && anyNA(se) && max(predict(fit, type = "zero")) > 1 - 1e-10

attempt <- function(fit) tryCatch(suppressWarnings(fit), error = conditionMessage)

restarted <- function(call, fit, term, estimate) {
  if (deparse(call[[1]]) == "MASS::glm.nb") call$control <- NULL  # or theta overflows on its way to infinity
  stopifnot(!anyNA(estimate))
  is_zero <- startsWith(term, "Zero part: ")
  call$start <- switch(deparse(call[[1]]),
    "glmmTMB::glmmTMB" = list(beta = estimate[!is_zero], betazi = estimate[is_zero]),
    "pscl::zeroinfl" = list(count = estimate[!is_zero], zero = estimate[is_zero], theta = if (is.list(fit)) fit$theta),
    "MASS::glm.nb" = estimate,
    "marginalised" = estimate,
    stop("It takes no start")
  )
  eval(call, globalenv())
}

compare <- function(model, fit, term, estimate, se, loglik = NA, errors = own_errors) {
  cat("\n--", model, "\n")
  call <- substitute(fit)
  fit <- attempt(fit)
  fell_short <- is.character(fit) || (inherits(fit, c("zeroinfl", "marginalised")) && isTRUE(as.numeric(logLik(fit)) < loglik - 1e-3))
  if (fell_short && !is.character(again <- attempt(restarted(call, fit, term, estimate)))) {
    cat("From its own start R failed or stopped short, so it was started from Countwise's estimates.\n")
    fit <- again
  }
  if (is.character(fit)) return(record(model, paste("not fitted in R:", fit)))
  theirs <- unname(estimates_of(fit))
  their_se <- tryCatch(suppressWarnings(sqrt(diag(errors(fit, d))))[seq_along(theirs)], error = function(e) NA)
  print(data.frame(term, countwise = estimate, r = theirs, countwise_se = se, r_se = unname(their_se)),
    digits = 5, row.names = FALSE, right = FALSE
  )
  loglik_gap <- if (is.na(loglik)) NA else as.numeric(logLik(fit)) - loglik
  if (!is.na(loglik)) cat(sprintf("Log-likelihood: Countwise %.4f, R %.4f\n", loglik, loglik + loglik_gap))
  largest <- function(gaps) if (any(is.finite(gaps))) max(abs(gaps[is.finite(gaps)])) else NA
  gap <- largest((theirs - estimate) / se)
  is_approximate <- inherits(fit, "geeglm") || (inherits(fit, "glmmTMB") && length(fit$modelInfo$reTrms$cond$cnms))
  se_gap <- largest(pmax(their_se / se, se / their_se) - 1)
  # sandwich holds glm.nb's theta fixed, and at a boundary Countwise gives the errors of the limiting model.
  is_loose <- is_approximate || anyNA(se) || (inherits(fit, "negbin") && !identical(errors, own_errors) && !identical(errors, linearised))
  errors_differ <- isTRUE(se_gap > if (is_loose) 0.3 else 0.03)
  verdict <- if (is.na(gap)) {
    "no finite estimate to compare"
  } else if (errors_differ && gap < if (is_approximate) 0.5 else 0.01) {
    "STANDARD ERRORS DIFFER"
  } else if (gap < 0.01) {
    if (is.na(se_gap)) "estimates agree; R gives no standard errors" else "agrees"
  } else if (inherits(fit, "glmmTMB") && !isTRUE(fit$sdr$pdHess)) {
    "glmmTMB did not converge"
  } else if (is_approximate) {
    if (gap < 0.5) "close; the methods differ" else "differs; so do the methods"
  } else if (is_spike(fit, their_se)) {
    "differs; R ran to a spike"
  } else if (isTRUE(loglik_gap < 1e-6)) {
    "differs; R stopped short of Countwise's likelihood"
  } else {
    "DIFFERS"
  }
  record(model, verdict, gap, se_gap, loglik_gap)
}

compare_p <- function(model, theirs, p) {
  cat(sprintf("\np: Countwise %.6g, R %.6g\n", p, theirs))
  record(model, if (abs(theirs - p) <= 1e-5 * p) "agrees" else "DIFFERS")
}

compare_figures <- function(model, theirs, figures) {
  cat("\n--", model, "\n")
  print(data.frame(countwise = figures, r = unname(theirs)), digits = 6, row.names = FALSE)
  record(model, if (all(abs(theirs - figures) <= 1e-6 * figures, na.rm = TRUE)) "agrees" else "DIFFERS")
}

compare_mean <- function(model, theirs, mean, se, their_se = sd(theirs) / sqrt(length(theirs))) {
  cat(sprintf("\nCountwise %.4f, R %.4f\n", mean, mean(theirs)))
  gap <- abs(mean(theirs) - mean) / max(sqrt(se^2 + their_se^2), 1e-9)
  record(model, if (gap < 4) "agrees within simulation error" else "DIFFERS", gap)
}

compare_rates <- function(name, p, level, rate, replicates) {
  for (method in names(rate)) {
    rejected <- !is.na(p[method, ]) & p[method, ] <= level
    pooled <- (sum(rejected) + rate[[method]] * replicates) / (length(rejected) + replicates)
    errors <- sqrt(pooled * (1 - pooled) / c(replicates, length(rejected)))
    compare_mean(paste0(name, ": ", method), rejected, rate[[method]], errors[1], errors[2])
  }
}

# The headline's p in one study with unequal times at risk. It is 1 on the harmful side of a margin.
planned_p <- function(n, mean, alpha, zeros, times, shares, margin) {
  group <- rep(1:2, n)
  time <- times[sample.int(length(times), sum(n), TRUE, shares)]
  y <- rnbinom(sum(n), size = 1 / pmax(alpha[group], 1e-9), mu = mean[group] * time) * (runif(sum(n)) >= zeros[group])
  fit <- glm(y ~ group + offset(log(time * margin^(group - 1))), poisson)
  t <- coef(fit)[[2]] / sqrt(sandwich::vcovHC(fit, "HC3")[2, 2])
  if (t * log(margin) > 0) 1 else 2 * pt(-abs(t), sum(n) - 2)
}

finish <- function() {
  begin("Summary")
  print(agreement, digits = 2, row.names = FALSE, right = FALSE)
}
