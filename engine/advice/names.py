"""What a name suggests. Names are weaker evidence than structure, and these lists only add to it.

They cover English, German, Dutch, the Nordic languages, French, Spanish, Portuguese, Italian, Polish, Turkish, Russian,
Chinese, Japanese and Korean, without accents. A word that ends in * is a stem; Han, kana and Hangul match anywhere.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from engine.data.dataset import Column

_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+")
_UNSPACED_FROM = "\u1100"
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "ı": "i"})


def _unmarked(text: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return "".join(letters).translate(_PLAIN_LETTERS)


@lru_cache(4096)
def words_of(text: str) -> tuple[str, ...]:
    """In lower case and without accents. Both "PatientID" and "patient_id" give two."""
    return tuple(word.casefold() for word in _WORD.findall(_unmarked(text)))


class Vocabulary:
    def __init__(self, *lines: str) -> None:
        entries = _unmarked(" ".join(lines)).split()
        self._words = set(entries)
        self._stems = tuple(entry[:-1] for entry in entries if entry.endswith("*"))
        self._parts = [entry for entry in entries if entry >= _UNSPACED_FROM]

    def __contains__(self, word: str) -> bool:
        return word in self._words or word.startswith(self._stems) or any(part in word for part in self._parts)

    def is_in(self, text: str) -> bool:
        """As one of its words, or as two neighbours joined, such as "follow up"."""
        words = words_of(text)
        return any(word in self for word in (*words, *map("".join, pairwise(words))))

    def names(self, column: Column) -> bool:
        return self.is_in(column.name) or self.is_in(column.label)

    def is_all_of(self, column: Column) -> bool:
        """Whether the name or the label says this and nothing more, apart from "number" or "code"."""
        said = ([word for word in words_of(text) if word not in _NUMBERING] for text in (column.name, column.label))
        return any(words and all(word in self for word in words) for words in said)


_NUMBERING = Vocabulary("id no nr num number code nummer numero codigo codice kod номер код of de du del")
_ID = Vocabulary("id pid subjid usubjid patid mrn identif* kennung 编号 識別 번호")
_PERSON = Vocabulary(
    "subject subj participant patient person respondent individual child animal record proband* teilnehmer*",
    "patientennummer deelnemer pasient sujet paciente sujeto participante individuo paziente soggetto pacjent hasta",
    "пациент участник 患者 被験者 受试者 환자",
)
PLACE = Vocabulary(
    "site centre center clinic hospital practice ward school class household family cluster village region district",
    "county state country plot block nest brood litter tank cage pen herd farm stream transect station location",
    "institution inst institute facility einrichtung instelling etablissement institucion instituicao istituto kurum",
    "zentrum klinik standort schule haushalt bezirk centrum ziekenhuis sted senter hopital ecole menage parcelle",
    "sitio clinica escuela escola hogar parcela ospedale scuola sito osrodek szkola merkez okul центр клиника регион",
    "centro учреждение 机构 施設 地域 中心 医院 기관 지역",
)
STRATUM = Vocabulary(
    "stratum strata stratif* siteid sitenum centreid centerid schicht strate estrato strato warstwa 層 层"
)
AGE = Vocabulary("age alter leeftijd alder edad idade eta wiek yas возраст 年齢 年龄 나이")
YEAR = Vocabulary("year yr jahr jaar ar annee an ano anno rok yil год 年 연도")
PERIOD = Vocabulary(
    "date time period day week month quarter year yr datum zeit tag woche monat jahr maand jaar dag uke vecka maned",
    "manad ar jour semaine mois annee fecha dia semana mes ano data giorno settimana mese anno miesiac rok tarih ay",
    "hafta yil дата месяц неделя год 年 月 週 日付 日期 날짜",
)
VISIT = Vocabulary(
    "visit time point timepoint period wave occasion session day days week weeks month months year years besuch visite",
    "zeitpunkt welle woche monat bezoek besok semaine mois visita onda semana mes wizyta ziyaret визит 訪問 访视 방문",
)
_PEOPLE = (
    "population pop inhabitants residents holders pyears pyrs personyear* einwohner* bevolkerung "
    "bevolking befolkning habitants poblacion populacao habitantes popolazione abitanti ludnosc "
    "personenjahr* inwoners nufus население 人口 인구"
)
POPULATION = Vocabulary(_PEOPLE)
# These say that something is a denominator. A span may be one, or may be an age or a delay.
DENOMINATOR = Vocabulary(
    _PEOPLE,
    "exposure followup followed observed watched fu futime persontime personday* personmonth* atrisk effort area",
    "hectares trapnights trapdays beddays patientdays beobachtung* nachbeobacht* flache oppervlakte oppfolg* uppfoljn*",
    "suivi superficie seguimiento seguimento esfuerzo obserwacj* takip наблюден* площадь 追跡 随访 面積 面积 추적",
)
SPAN = Vocabulary(
    "time days weeks months years hours minutes nights duration tage wochen monate jahre dauer dagen dager dagar jours",
    "duree dias meses duracion giorni durata dni gun sure дни дней 日数 天数 期間 기간",
)
EARLIER = Vocabulary("base* bl pre prior previous before earlier since age vorher ausgang* avant basal* antes previo")
LOGARITHM = Vocabulary("log* ln lg lnpop* лог* 対数 对数 로그")
SURVEY_WEIGHT = Vocabulary(
    "surveyweight samplingweight sampleweight designweight finalweight personweight pweight* pw wgt wght wtmec* wtint*",
    "perwt finalwt llcpwt pspwght dweight gewichtung* hochrechn* weegfactor ponder* expansion fexp pesoamostral",
    "ウェイト 权重 가중치",
)
SURVEY_CLUSTER = Vocabulary(
    "psu sdmvpsu varpsu ppsu secu cluster* upm upa conglomerado* grappe* klumpen* samplingunit samplepoint 調査区 집락"
)
SURVEY_STRATUM = Vocabulary("strat strata stratum strate sdmvstra ststr varstr estrato* strato страта 層 층")
NO_ANSWER = Vocabulary(
    "refus* declined dontknow tknow notknow notknown unknown dk missing noanswer notanswered notasked notstated",
    "notapplicable",
    "inapplicable skipped prefernot verweiger* keineangabe weissnicht unbekannt fehlend* weetniet geweigerd onbekend",
    "vetikke vetej ukjent okand saitpas nsp inconnu manquant* nosabe nocontesta rehus* desconocido naosabe recus*",
    "ignorado nonsa rifiut* mancante odmow* niewiem bilmiyor* отказ* затрудн* 無回答 不明 拒否 拒绝 不知道 무응답 모름",
)
OR_MORE = Vocabulary("more over above plus mehr meer mer flere fler mas mais piu wiecej fazla более больше 以上 이상")

_CONTROL = re.compile(
    r"((group|groupe|grupo|gruppo|grupa) (de |di )?)?"
    r"(controls?|ctrl|placebo|sham|vehicle|untreated|unexposed|comparison|reference|none|tau|soc|wait(ing)? ?list"
    r"|before|pre|vorher|avant|antes"
    r"|(usual|standard|routine)( of)? care|(care|treatment) as usual|no (treatment|intervention)"
    r"|[ck]ontrol+[aeo]?(n|na)?|temoins?|testigo|plasebo|контроль(ная)?|плацебо)"
    r"( ?(group|arm|gruppe|groep|grupp|группа))?" + _unmarked("|対照群?|对照组?|プラセボ群?|安慰剂组?|대조군|위약군?")
)


def is_control(level: str) -> bool:
    return bool(_CONTROL.fullmatch(" ".join(re.split(r"[\s_-]+", _unmarked(level.casefold()).strip()))))


def is_id(column: Column) -> bool:
    return _ID.names(column) or _PERSON.is_all_of(column)


def is_unit(column: Column) -> bool:
    """A person, or anything else that rows can be members of."""
    return is_id(column) or PLACE.is_all_of(column)


def may_stay_the_unit(unit: str, subject: Column) -> bool:
    """Whether a word that was given for the rows is still understood once `subject` ties them together.

    It then names the subjects, or people within them. "Chicks", tied by their brood, would count the broods.
    """
    stems = {word[:end] for word in words_of(unit) for end in (None, -1, -2)}
    return is_id(subject) or names_members(unit, subject.name) or not stems.isdisjoint(words_of(subject.title))


def names_members(unit: str, subject: str) -> bool:
    """Whether the word for what was studied, such as "patients", is for those within a `subject`, such as a clinic."""
    are_people = any(word[:end] in _PERSON for word in words_of(unit) for end in (None, -1, -2, -3))
    return are_people and PLACE.is_in(subject) and not _PERSON.is_in(subject)
