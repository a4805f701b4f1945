"""The works that a manuscript may cite."""

from enum import Enum


class Reference(Enum):
    """How the text names a work, and its entry in the list."""

    # fmt: off
    AKAIKE = ("Akaike 1974", "Akaike H. A new look at the statistical model identification. IEEE Trans Automat Contr "
        "1974;19:716–723.")
    BARNARD = ("Barnard and Rubin 1999", "Barnard J, Rubin DB. Small-sample degrees of freedom with multiple "
        "imputation. Biometrika 1999;86:948–955.")
    BERNAL = ("Bernal et al. 2017", "Bernal JL, Cummins S, Gasparrini A. Interrupted time series "
        "regression for the evaluation of public health interventions: a tutorial. Int J Epidemiol 2017;46:348–355.")
    BINDER = ("Binder 1983", "Binder DA. On the variances of asymptotically normal estimators from complex surveys. "
        "Int Stat Rev 1983;51:279–292.")
    BOOS = ("Boos 1992", "Boos DD. On generalized score tests. Am Stat 1992;46:327–333.")
    CAMERON = ("Cameron and Trivedi 2013", "Cameron AC, Trivedi PK. Regression Analysis of Count Data. 2nd ed. "
        "Cambridge: Cambridge University Press; 2013.")
    CLOPPER = ("Clopper and Pearson 1934", "Clopper CJ, Pearson ES. The use of confidence or fiducial limits "
        "illustrated in the case of the binomial. Biometrika 1934;26:404–413.")
    CONSUL = ("Consul and Jain 1973", "Consul PC, Jain GC. A generalization of the Poisson distribution. Technometrics"
        " 1973;15:791–799.")
    DUNN = ("Dunn and Smyth 1996", "Dunn PK, Smyth GK. Randomized quantile residuals. J Comput Graph Stat "
        "1996;5:236–244.")
    FAY = ("Fay and Feuer 1997", "Fay MP, Feuer EJ. Confidence intervals for directly standardized rates: a method "
        "based on the gamma distribution. Stat Med 1997;16:791–801.")
    FIRTH = ("Firth 1993", "Firth D. Bias reduction of maximum likelihood estimates. Biometrika 1993;80:27–38.")
    HARRELL = ("Harrell 2015", "Harrell FE. Regression Modeling Strategies. 2nd ed. Springer; 2015.")
    HOLM = ("Holm 1979", "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat 1979;6:65–70.")
    HORTON = ("Horton et al. 2007", "Horton NJ, Kim E, Saitz R. A cautionary note regarding count models of alcohol "
        "consumption in randomized controlled trials. BMC Med Res Methodol 2007;7:9.")
    HUANG = ("Huang 2017", "Huang A. Mean-parametrized Conway–Maxwell–Poisson regression models for dispersed counts. "
        "Stat Model 2017;17:359–380.")
    KEENE = ("Keene et al. 2014", "Keene ON, Roger JH, Hartley BF, Kenward MG. Missing data sensitivity analysis for "
        "recurrent event data using controlled imputation. Pharm Stat 2014;13:258–264.")
    KLEIBER = ("Kleiber and Zeileis 2016", "Kleiber C, Zeileis A. Visualizing count data regressions using rootograms."
        " Am Stat 2016;70:296–303.")
    LAMBERT = ("Lambert 1992", "Lambert D. Zero-inflated Poisson regression, with an application to defects in "
        "manufacturing. Technometrics 1992;34:1–14.")
    LIANG = ("Liang and Zeger 1986", "Liang KY, Zeger SL. Longitudinal data analysis using generalized linear models. "
        "Biometrika 1986;73:13–22.")
    LONG = ("Long et al. 2014", "Long DL, Preisser JS, Herring AH, Golin CE. A marginalized zero-inflated Poisson "
        "regression model with overall exposure effects. Stat Med 2014;33:5151–5165.")
    LUMLEY = ("Lumley and Scott 2015", "Lumley T, Scott A. AIC and BIC for modeling with complex survey data. J Surv "
        "Stat Methodol 2015;3:1–18.")
    MACKINNON = ("MacKinnon and White 1985", "MacKinnon JG, White H. Some heteroskedasticity-consistent covariance "
        "matrix estimators with improved finite sample properties. J Econom 1985;29:305–325.")
    MANCL = ("Mancl and DeRouen 2001", "Mancl LA, DeRouen TA. A covariance estimator for GEE with improved "
        "small-sample properties. Biometrics 2001;57:126–134.")
    MORRIS = ("Morris et al. 2019", "Morris TP, White IR, Crowther MJ. Using simulation studies to evaluate "
        "statistical methods. Stat Med 2019;38:2074–2102.")
    MULLAHY = ("Mullahy 1986", "Mullahy J. Specification and testing of some modified count data models. J Econom "
        "1986;33:341–365.")
    PATTERSON = ("Patterson and Thompson 1971", "Patterson HD, Thompson R. Recovery of inter-block information when "
        "block sizes are unequal. Biometrika 1971;58:545–554.")
    PINHEIRO = ("Pinheiro and Bates 1995", "Pinheiro JC, Bates DM. Approximations to the log-likelihood function in "
        "the nonlinear mixed-effects model. J Comput Graph Stat 1995;4:12–35.")
    PUHR = ("Puhr et al. 2017", "Puhr R, Heinze G, Nold M, Lusa L, Geroldinger A. Firth's logistic regression with "
        "rare events: accurate effect estimates and predictions? Stat Med 2017;36:2302–2317.")
    REN = ("Ren et al. 2014", "Ren J, Ning Z, Kirkness CS, et al. Risk of using logistic regression to illustrate "
        "exposure-response relationship of infectious diseases. BMC Infect Dis 2014;14:540.")
    SATTERTHWAITE = (
        "Satterthwaite 1946",
        "Satterthwaite FE. An approximate distribution of estimates of variance components. "
        "Biometrics Bull 1946;2:110–114.",
    )
    SELF = ("Self and Liang 1987", "Self SG, Liang KY. Asymptotic properties of maximum likelihood estimators and "
        "likelihood ratio tests under nonstandard conditions. J Am Stat Assoc 1987;82:605–610.")
    VUONG = ("Vuong 1989", "Vuong QH. Likelihood ratio tests for model selection and non-nested hypotheses. "
        "Econometrica 1989;57:307–333.")
    WEDDERBURN = ("Wedderburn 1974", "Wedderburn RWM. Quasi-likelihood functions, generalized linear models, and the "
        "Gauss–Newton method. Biometrika 1974;61:439–447.")
    WELCH = ("Welch 1947", "Welch BL. The generalization of 'Student's' problem when several different population "
        "variances are involved. Biometrika 1947;34:28–35.")
    WHITE = ("White and Thompson 2005", "White IR, Thompson SG. Adjusting for partially missing baseline measurements "
        "in randomized trials. Stat Med 2005;24:993–1007.")
    WILCOXON = ("Wilcoxon 1945", "Wilcoxon F. Individual comparisons by ranking methods. Biometrics Bull 1945;1:80–83.")
    WILLIAMS = ("Williams 1975", "Williams DA. The analysis of binary responses from toxicological experiments "
        "involving reproduction and teratogenicity. Biometrics 1975;31:949–952.")
    XIA = ("Xia et al. 2012", "Xia et al. Modeling count outcomes from HIV risk reduction interventions: a comparison "
        "of competing statistical models for count responses. 2012; article 593569, PMC3318204.")
    # fmt: on


class Citations:
    """Called with a work, it gives the words that cite it, and keeps the work for the list."""

    def __init__(self) -> None:
        self._cited: set[Reference] = set()

    def __call__(self, work: Reference) -> str:
        self._cited.add(work)
        return work.value[0]

    @property
    def entries(self) -> tuple[str, ...]:
        return tuple(work.value[1] for work in Reference if work in self._cited)
