"""Everyday words, by the part that they play in a question. Folded, and nouns singular."""

from tokeneconomizer.base.text import word_set

# A prompt that opens with one of these wants something done.
ACTIONS = word_set("""
    add fix make create write implement build run rerun start restart stop kill test deploy commit
    push pull merge rebase revert undo remove delete drop rename move update upgrade bump install
    refactor change edit replace rewrite migrate port use switch set setup configure enable disable
    open close read look check review find search show list grep scaffold generate debug clean try
    squash stash amend keep put wrap extract apply document investigate summarize summarise
""")

TROUBLE = word_set("""
    failing failed broken broke breaks crashing crashes hanging hangs stuck flaky slow wrong weird
    complaining throwing returning giving showing happening still yet anymore suddenly wont doing
    supposed
""")

# Words that end a noun phrase.
GRAMMAR = """
    a an the my its their i im me you it they them this that these those what whats which who how
    hows when why is are be been was were do does did doesnt dont isnt can cant could would will
    should has have to of in on at for from with without within into onto by as about between
    inside outside over under through across per after before during than vs versus or and but if
    while whether so not no there up down out off mean means stand stands work works like via when
"""

PLAIN = """
    all any every each some one two three both many much more most less least only just exactly
    actually really even ever always never again very quickly simply briefly basically roughly
    please pls plz typically usually normally generally default standard common typical simple
    simplest short quick easy easiest best good proper correct right idiomatic plain pure native
    built builtin first last previous next current new empty single multiple several specific given
    certain whole entire nested unique duplicate random hidden remote local global globally
    recursive recursively large big small long largest biggest smallest longest shortest maximum
    minimum max min worst average top bottom left middle horizontal vertical horizontally
    vertically positive negative true false valid invalid optional required static private public
    protected final abstract absolute relative fixed sticky hard soft deep shallow strict safe
    safely faster slower case sensitive insensitive ordered unordered sorted signed unsigned
    ascending descending alphabetically trailing leading staged unstaged untracked uncommitted
    tracked modified deleted named called older newer larger bigger smaller greater equal different
    another something anything everything nothing etc eg terms layman eli5 sentence example explain
    define describe tell show give remind need want know use using used get getting make makes set
    check see view find list print create add remove delete change keep keeping take go put post
    patch write read open close save saving quit exit turn switch pass call return returns throw
    throws raise catch handle declare refer represent stop kill allow allows support guarantee
    preserve contain containing exist exists start end follow ignore include exclude match matches
    matching matter differ happen happens cause hold store losing lose search select insert update
    drop join merge push pull fetch clone checkout commit reset revert restore undo discard rename
    move copy paste install uninstall upgrade download send wait sleep pause force enable disable
    hide display extract compress redirect pipe import export extend implement execute mount expose
    listen listening inspect watch jump comment indent highlight split apply invented created
    designed released introduced wrote year four five six seven eight nine ten front back behind
    beginning once few nth odd even distinct stable bold italic underline transparent executable
    readable readonly human interactive interactively verbose silent quiet permanently temporarily
    automatically manually inline multiline numeric alphanumeric blank consecutive lower upper
    higher highest lowest dangling stopped existing running changed order status partial own mutate
    system merged pushed including excluding ignoring preserving keeping adding removing inserting
    deleting reading writing sorting searching checking converting creating matching finding
    accessing looking look break skip repeat overwrite clear prune unstage amend compile assign
    reassign initialize instantiate inherit override capture accept take takes require prevent
    avoid ensure compared lookup insertion deletion access failure success found forbidden
    unauthorized permanent temporary division floor ceiling remainder exponent addition
    multiplication intersection too layer gives explanation successful dark light inclusive
    exclusive root fill stretch wrap parsing looping modification non breaking programming problem
    evaluate reliable unreliable connectionless secure compiled interpreted lexical dynamic subset
    part third quarter language mixed detach attach analyze nest scroll hover focus resize rotate
    scale fade animate emit bind unbind lock unlock spawn fork resolve abort resume suspend reload
    flush allocate free sanitize normalize encrypt decrypt lazy eager parallel concurrent
    sequential portable reserved implicit explicit weak strong optimization analogy intuition
    overview english beginner main key basic kind pillar stands
"""

# What a snippet does to data. With a language's name, one of these makes a search query.
OPERATIONS = """
    sort reverse flatten parse iterate loop concatenate concat append prepend slice trim strip
    replace convert cast format round shuffle swap compare count sum filter map reduce group dedupe
    deduplicate encode decode escape capitalize uppercase lowercase pad center centre align
    calculate compute generate measure stringify serialize unpack transpose divide multiply
"""

# Parts of a language.
DATA = """
    string str substring char character letter word digit number int integer float double decimal
    bool boolean null nil none void list array tuple dict dictionary object struct enum union
    interface class type function variable constant argument arg parameter param key value element
    item index length size range vector matrix stack queue tree graph promise callback exception
    thread channel reference scope constructor instance statement loop comma semicolon quote
    bracket brace colon dot slash backslash space tab whitespace newline text date time timestamp
    block prop props hook margin padding border grid font color colour width height opacity shadow
    ellipsis overflow position cursor occurrence pair precision place comparison equality sequence
    memory case prefix suffix extension literal macro import zero comment
"""

# Things of which a project has many. Only "a file", or a how-to, makes them general.
ARTIFACTS = """
    file folder directory dir subdirectory path filename name line row column table record field
    commit branch tag remote origin head change history log message author email diff conflict
    repository process pid port program script package module library dependency version container
    image volume network namespace disk usage permission owner input output error warning code
    request response header body link button form checkbox page component state event query
    argument environment env window pane screen address id password certificate archive test
    index constraint sheet cell clipboard background parent child content mode result machine
 host
"""

# Nouns by which one looks a fact up: "flag to follow redirects".
HANDLES = """
    command flag option switch syntax shortcut keybinding hotkey keyword operator method property
    attribute selector clause directive annotation pragma modifier specifier expression snippet
    one_liner oneliner way equivalent formula symbol entity notation convention pattern signal
    difference diff meaning definition purpose point rule principle theorem algorithm protocol
    worst_case best_case average_case opposite term idiom builtin unit benefit advantage pros cons
    tradeoff
"""

# Handles that name their own field, and need no technology beside them.
FIELD_HANDLES = """
    mime_type time_complexity space_complexity default_port port_number escape_sequence ascii_code
    ascii_value code_point codepoint hex_code html_entity chemical_symbol atomic_number synonym
    antonym plural past_tense capital country_code currency_code exit_code status_code
"""

# Whatever belongs to the user's product, team or machine.
PROJECT = """
    app application project repo codebase monolith backend frontend api endpoint route router
    handler controller service worker job pipeline workflow ci deploy deployment release staging
    prod production dev sandbox db database schema migration seed config configuration setting
    setup readme changelog docs ticket issue pr bug feature sprint team client customer user admin
    account tenant org organization member role auth login signup logout onboarding session token
    secret credential billing invoice payment refund price pricing plan subscription coupon
    discount cart product inventory shipping tax dashboard report upload notification sidebar
    modal navbar theme locale translation bundle coverage suite cache retry timeout limit quota
    server cluster bucket model helper util wrapper importer exporter legacy todo approach fix
    solution site website stuff orders
"""

UNITS = """
    bit byte nibble kilobyte megabyte gigabyte terabyte kibibyte mebibyte gibibyte kb mb gb tb kib
    mib gib tib kbps mbps gbps ns nanosecond microsecond ms millisecond sec second minute hour hr
    day week month year decade century px pixel rem em pt vh vw mm cm km meter metre kilometer
    kilometre centimeter inch inches foot feet ft yard mile mph kmh gram kg kilogram kilo lb pound
    oz ounce liter litre ml gallon cup teaspoon tablespoon celsius fahrenheit kelvin degree radian
    hex hexadecimal binary octal decimal rgb rgba hsl roman_numeral percent percentage fraction
    int8 int16 int32 int64 uint8 uint16 uint32 uint64 i32 i64 u8 u32 u64 pi est pst cet ist jst
"""

ARITHMETIC = """
    plus minus times x divided multiplied mod power squared cubed square root sqrt log log2 base
    sum gcd lcm prime half twice thousand million billion convert calculate compute equal equals
    am pm f value number rounded
"""

# Small talk around a question: "sorry, dumb question, I always forget".
CHATTER = """
    hey hi hello yo ok okay so um uh hmm oh ugh lol btw sorry quick dumb stupid silly random noob
    basic general unrelated side off topic question q one a an i im ive always keep can never cant
    forget forgetting forgot remember blanking it this my brain is fried dead fart mind blank today
    just curious wondering out of curiosity for the life me remind again thanks thx please pls but
    though tangent note aside sanity check real lazy too to google long day been its tired in
    refresher
"""


def is_an_order(said: list[str]) -> bool:
    """Whether the first word is a verb of action, and no subject as in "find command to..."."""
    return bool(said) and said[0] in ACTIONS and said[1:2] not in (["vs"], ["command"], ["flag"])
