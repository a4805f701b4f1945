"""Statistical terms in plain words, for tooltips and the glossary. Header.term and Row.term are keys here."""

from typing import NamedTuple


class Term(NamedTuple):
    title: str
    meaning: str


TERMS = {
    "aic": Term(
        "AIC",
        "Akaike's information criterion: how well a model describes the data, with a penalty for each parameter. "
        "Lower is better, and models within 2 of each other are about equal.",
    ),
    "alpha": Term(
        "Alpha (dispersion)",
        "How much more the counts vary than Poisson expects: the variance is mean + alpha × mean². "
        "In NB1 and the generalised Poisson it is mean + alpha × mean, and in Conway-Maxwell-Poisson roughly so. In "
        "the beta-binomial, one person's occasions have a correlation of alpha/(1 + alpha). At 0 there is no extra "
        "spread, and below 0 there is less.",
    ),
    "auc": Term(
        "AUC",
        "The chance that a model gives a person with the event a higher risk than a person without it. A half is no "
        "better than guessing, and 1 is perfect.",
    ),
    "average_prediction": Term(
        "Average prediction",
        "What the model predicts if the whole sample had this value of the predictor and were otherwise as "
        "they are, averaged over them all. Also called a predictive margin.",
    ),
    "averaged_risk": Term(
        "Averaged risk",
        "The share who would have the event if everyone had this count and kept their own covariates.",
    ),
    "bic": Term("BIC", "The Bayesian information criterion: like AIC, but harsher on extra parameters."),
    "boundary": Term(
        "Boundary",
        "The best fit lies at an edge, such as no extra spread or no extra zeros. The model then equals a simpler "
        "one, and the parameter at the edge has no standard error.",
    ),
    "brier": Term(
        "Brier score",
        "The mean squared gap between the predicted risk and what happened (1 or 0). Lower is better. "
        "Cross-validated, each person is predicted by a fit that left them out.",
    ),
    "check_collinearity": Term(
        "Collinearity (variance inflation)",
        "How many times as large the variance of a predictor's estimate is because other predictors carry the same "
        "information. 1 means no overlap; 10 or more is a lot.",
    ),
    "check_correlation": Term(
        "Left-over correlation",
        "In a series, one high month tends to follow another, and the answer allows for that. This asks whether "
        "periods are related in some further way, as in a cycle or an outbreak.",
    ),
    "check_curvature": Term(
        "Curved relation",
        "A numeric predictor is taken to multiply the count by the same amount for each step up. If the real relation "
        "flattens or turns, enter the predictor as log(x + 1), in bands or as a spline.",
    ),
    "check_events": Term(
        "Events for each coefficient",
        "Rows with events carry most of the information. With fewer than about five of them for each coefficient, "
        "estimates are unstable.",
    ),
    "check_exposure": Term(
        "Proportion to time at risk", "A rate assumes that twice the time at risk gives twice the count."
    ),
    "check_frequencies": Term(
        "Rootogram",
        "How often each count was seen, as a bar that hangs from how often the model expects it. Square roots give "
        "common and rare counts the same margin for chance.",
    ),
    "check_influence": Term(
        "Influence", "How far an estimate would move if one row, or one cluster, were left out, in standard errors."
    ),
    "check_largest": Term(
        "Largest count", "The largest count, against the largest that the model would give in a study of this size."
    ),
    "check_residuals": Term(
        "Quantile residual",
        "Where a count falls among those that the model expects for its row, on the scale of a bell curve, with ties "
        "broken at random. Under a suitable model about 95% lie between −2 and 2.",
    ),
    "check_season": Term(
        "Left-over season",
        "Whether a season with more detail would fit a series better, and move its answer.",
    ),
    "check_spread": Term(
        "Spread (Pearson dispersion)",
        "The squared gaps between counts and their fitted means, over what the model expects. It should be near 1.",
    ),
    "check_spread_trend": Term(
        "Spread against mean",
        "Whether the model suits the spread equally well in rows with low and with high fitted means.",
    ),
    "check_spread_groups": Term(
        "Spread between groups",
        "Whether the model suits the spread equally well in each group of the categorical predictors.",
    ),
    "check_table_fit": Term(
        "Fit of the table",
        "Whether the rows of a table of totals lie as near to the model as chance alone would leave them. If not, "
        "something else tells them apart, or the ratio differs by stratum.",
    ),
    "check_trend": Term(
        "Shape of the trend",
        "Whether a curved trend would fit a series better, and move its answer. A curve that is taken for a straight "
        "line can pass for a change.",
    ),
    "check_zeros": Term(
        "Excess zeros", "More zeros than the model expects. A wide spread can cause them, as well as always-zeros."
    ),
    "coefficient": Term(
        "Coefficient",
        "An effect on the model's own scale: the logarithm of a rate ratio or an odds ratio (with a probit zero "
        "part, a shift in standard deviations). 0 means no difference.",
    ),
    "count_part": Term(
        "Count part",
        "The part of a model that says how many events to expect. In a zero-inflated model it describes those who "
        "could have the event; in a hurdle model, those who had at least one.",
    ),
    "cv": Term(
        "Coefficient of variation (CV)",
        "A standard deviation as a share of the mean. It is large whenever the mean is near zero.",
    ),
    "covariate_screen": Term(
        "Covariate screen",
        "Logistic regression of the group on baseline variables, dropping the weakest one at a time. It finds "
        "imbalance, not what affects the outcome, so it is exploratory.",
    ),
    "crude": Term("Crude effect", "The comparison of the groups as they are, adjusted for nothing."),
    "exact_rate": Term(
        "Rate with exact limits",
        "Events divided by the population or person-time. Its limits come from the Poisson distribution itself, so "
        "they hold for few events, even none.",
    ),
    "false_alarm": Term(
        "False alarm",
        "Finding a difference where there is none. A sound test does so in 5% of such studies. Countwise estimates "
        "the rate from how far a method's standard error falls short of the spread that is seen.",
    ),
    "linear_model": Term(
        "Linear model",
        "Least squares on the group, the same as Student's t test. It compares means, and assumes equal spread.",
    ),
    "permutation": Term(
        "Permutation test",
        "Shuffles the group labels, and counts how often the means then differ as much as they were seen to. "
        "It needs no model.",
    ),
    "robust_errors": Term(
        "Robust errors", "Standard errors taken from the spread that is seen, not from the spread that a model expects."
    ),
    "shared_inflation": Term(
        "Shared inflation",
        "A zero-inflated model with the same share of always-zeros in both groups. It compares the means of the "
        "others, and misleads if the share differs.",
    ),
    "mean_sd": Term("Mean (SD)", "The average and, in brackets, the standard deviation: a typical distance from it."),
    "median_iqr": Term(
        "Median (IQR)",
        "The middle value and, in brackets, the interquartile range, within which the middle half lie. It describes "
        "a skewed amount better than the mean does.",
    ),
    "margin": Term(
        "Non-inferiority margin",
        "The worst ratio to the control that would still be acceptable, fixed beforehand. A treatment is non-inferior "
        "if its whole confidence interval lies on the good side of it.",
    ),
    "standardised_difference": Term(
        "Standardised difference",
        "The gap between two groups' means or shares, in standard deviations. Within 0.1 of zero is usually taken "
        "as well balanced.",
    ),
    "standardised_rate": Term(
        "Directly standardised rate",
        "The rate that a group would have if its own rate in each stratum, such as an age band, applied to the "
        "standard population.",
    ),
    "standardised_ratio": Term(
        "Standardised ratio (SMR or SIR)",
        "A group's events over those expected if it had the standard population's rate in each stratum.",
    ),
    "studentised": Term(
        "Studentised permutation test",
        "A permutation test of Welch's t. It stays close to a test of means when the groups differ in spread.",
    ),
    "welch": Term("Welch's t test", "Compares two means, allowing each group its own spread."),
    "wilcoxon": Term(
        "Wilcoxon test",
        "Also called Mann-Whitney. It asks whether someone from one group tends to have a higher count than "
        "someone from the other, which can be so when the means are equal.",
    ),
    "difference": Term("Difference", "One group's mean count minus the other's, in the outcome's own units."),
    "exposure": Term(
        "Exposure",
        "How long, or over how large an area, each row was watched. With it the model compares rates: twice the "
        "exposure is expected to give twice the count.",
    ),
    "firth": Term(
        "Firth's fit",
        "A logistic fit with a small penalty that lessens bias and keeps every estimate finite, even where no one "
        "or everyone has the event.",
    ),
    "gee": Term(
        "GEE (population-average model)",
        "Generalised estimating equations: they compare the means of whole populations, with errors that allow for "
        "rows of one subject being alike. Their working correlation only decides how the rows are weighed.",
    ),
    "group_by_time": Term(
        "Group by time",
        "The interaction of group and visit. Its test asks whether the groups' ratio is the same at every visit, "
        "which is also whether the groups change alike.",
    ),
    "failed_replicates": Term(
        "Failed replicates",
        "Simulated studies in which a method gave no p-value, as when a group has no events. They stay in the total, "
        "and count as finding nothing.",
    ),
    "false_positive": Term(
        "False positive",
        "Finding an effect that is not there, also called a type I error. A test at the 5% level promises to do so "
        "in at most 5% of studies.",
    ),
    "headline": Term(
        "Headline effect",
        "The overall mean in one group against the other, adjusted for the predictors. It comes from a Poisson fit "
        "with robust errors, so it does not depend on which model describes the spread and the zeros best.",
    ),
    "hurdle": Term(
        "Hurdle model",
        "A model in two parts: whether there was any event, and how many there were if so.",
    ),
    "interaction": Term("Interaction", "The effect of one predictor differs with the value of another."),
    "holm": Term(
        "Holm's adjustment",
        "Raises each p-value to allow for making several comparisons, so that the chance of any false alarm among "
        "them stays within 5%.",
    ),
    "interval": Term(
        "Confidence interval (CI)",
        "The range of values that fit the data reasonably well. Ranges made this way hold the true value in about "
        "95 of 100 studies.",
    ),
    "joint_test": Term("Joint test", "One test of whether any levels of a predictor differ, in place of many pairs."),
    "linearity": Term(
        "Linearity",
        "Logistic regression on a number assumes that the log-odds, ln(risk / (1 − risk)), follow a straight line "
        "in it. The test asks whether a spline fits clearly better.",
    ),
    "lm": Term(
        "Lagrange multiplier (LM) test",
        "Greene's test of whether the variance departs from what Poisson expects. It needs only the Poisson fit.",
    ),
    "log_score": Term(
        "Cross-validated log score",
        "How well a model predicts rows that it was not fitted to. Multiplied by −2 it is on the scale of AIC, and "
        "lower is better.",
    ),
    "loglik": Term(
        "Log-likelihood",
        "The logarithm of the chance that a model gives to the observed data. Higher (nearer 0) is better, but "
        "adding parameters never lowers it.",
    ),
    "lr": Term(
        "Likelihood-ratio (LR) test",
        "Whether a larger model fits better than a simpler one within it, by more than chance would give.",
    ),
    "mixed": Term(
        "Mixed (subject-specific) model",
        "A model in which each subject has its own rate, set by a random intercept from a bell curve. Its ratios "
        "compare the counts that one and the same subject would have.",
    ),
    "mse": Term(
        "Mean squared error (MSE)",
        "The average squared gap between each count and its fitted mean. It judges the means only, not the spread "
        "or the zeros.",
    ),
    "nb_formula": Term(
        "NB formula",
        "The usual large-sample formula for the size of a study of negative binomial counts. It knows only each "
        "group's mean and variance.",
    ),
    "negative_binomial": Term("Negative binomial", "A model for counts that vary more than Poisson expects."),
    "letters": Term(
        "Letters",
        "Two groups that share a letter do not clearly differ, after allowing for all the pairs. That does not show "
        "that they are the same.",
    ),
    "odds_ratio": Term(
        "Odds ratio",
        "How many times as high the odds are: of a zero in a zero part, or of the event on each occasion in a model "
        "for counts out of a maximum. Above 1 it is more likely; below 1, less likely.",
    ),
    "p": Term(
        "p-value",
        "How often chance alone would give a result at least this far from no difference. A large p does not show "
        "that there is no effect: look at the interval.",
    ),
    "parameters": Term("Parameters", "How many numbers the model estimates from the data."),
    "percent_change": Term("Percent change", "A ratio put another way: 0.83 is 17% fewer, and 1.25 is 25% more."),
    "pick_by_aic": Term(
        "Pick by AIC, then test",
        "Fit several models, keep the one with the lowest AIC, and use its own test as though it had been planned.",
    ),
    "poisson": Term("Poisson", "The simplest model for counts. It assumes that the variance equals the mean."),
    "power": Term(
        "Power",
        "The share of studies that find an effect which is really there. It means little for a test that also finds "
        "effects which are not.",
    ),
    "rate_ratio": Term(
        "Rate ratio",
        "How many times as high the expected count is, against the reference level or for one unit more of the "
        "predictor. 1 means no difference.",
    ),
    "ratio": Term("Ratio", "One group's mean count divided by the other's. 1 means no difference."),
    "risk_difference": Term(
        "Risk difference",
        "One risk minus another, in percentage points.",
    ),
    "risk_odds_ratio": Term(
        "Odds ratio of an event",
        "The odds, risk / (1 − risk), at one count divided by those at another. Unless the event is rare, it is "
        "further from 1 than the ratio of the risks.",
    ),
    "risk_rmse": Term(
        "Error of a risk curve (RMSE)",
        "The root mean square gap between predicted and true risk, over all people, in percentage points. It is "
        "averaged over the samples.",
    ),
    "separation": Term(
        "Separation",
        "No one, or everyone, has the event in some part of the data, so an ordinary fit has no finite odds ratio "
        "there.",
    ),
    "spline": Term(
        "Spline",
        "A smooth curve that lets the data say how a count changes with a predictor. It bends at a few values, "
        "called knots, and is straight beyond the outer ones.",
    ),
    "simulation_error": Term(
        "Simulation error",
        "How far a simulated figure may be from the one that endless replicates would give. Four times the "
        "replicates halve it. It does not cover wrong assumptions.",
    ),
    "standard_error": Term("Standard error (SE)", "How much an estimate would vary from one study to the next."),
    "subject": Term(
        "Subject", "Whatever ties rows together: a person seen several times, or a clinic with its patients."
    ),
    "subject_sd": Term(
        "Subject SD",
        "The standard deviation of the random intercept: how much subjects differ in the logarithm of their rates, "
        "beyond their predictors. At 0 they do not differ; at 0.7, one in six has over twice the typical rate.",
    ),
    "vuong": Term(
        "Vuong test",
        "Compares two models row by row; a positive value favours the first. It is often reported for zero "
        "inflation, but its p-value is not valid for that purpose.",
    ),
    "zero_inflated": Term(
        "Zero-inflated model",
        "A model in which some rows are always zero, while the rest follow a count model that can give zeros too.",
    ),
    "zero_part": Term(
        "Zero part",
        "The part of a model that gives the chance of a zero: of being an always-zero in a zero-inflated model, "
        "and of having no event in a hurdle model.",
    ),
    "zero_truncated": Term(
        "Zero-truncated model",
        "A model for counts that cannot be 0 because such rows are never recorded, such as nights in hospital among "
        "those who were admitted.",
    ),
    "zeros": Term(
        "Zeros captured",
        "How many zeros a model expects, beside how many were seen. Matching them does not show that the other "
        "counts fit.",
    ),
}


def explain(term: str) -> str:
    """A term with its meaning; empty if there is no such term."""
    return f"{TERMS[term].title}\n{TERMS[term].meaning}" if term in TERMS else ""
