"""Other languages, word for word into the English that the gate reads.

An entry is `english=foreign,foreign`, with _ for a space; an empty left side drops the word.
What has no entry stays unknown, which counts against routing.
"""

from tokeneconomizer.route import words

_SPACED = {
    "Spanish and Portuguese": """
        how_to=como what_is=cual,qual,cuales,quais,o_que_e what_does_do=que_hace,o_que_faz
        what=que,o_que why=porque,por_que how_many=cuantos,cuantas,quantos,quantas is=es,son,sao,
        hay,tiene,tem the=el,la,los,las,o,os of_the=del,do,da a=un,una,um,uma in=en,em,no,na of=de
        for=para with=con,com without=sin,sem and=y,e to=a by=por if=si between=entre =se,puedo,
        posso,hago,faco,eu,hace_para means=significa,sirve,serve difference=diferencia,diferenca
        command=comando explain=explica,explicame,explique this=este,esta,esto,ese,esa,eso,isso,
        isto,esse,essa,estos,estas,lo our=nuestro,nuestra,nosso,nossa,usamos,tenemos,temos,estamos,
        hacemos,gente here=aqui,aca where=donde,onde my=mi,mis,meu,minha now=ahora,agora,hoy,hoje
        latest=ultima_version,ultima_versao fails=falla,falha,roto project=proyecto,projeto,
        servidor,usuario,usuarios,pruebas,testes,pedidos,pagos,sesion,sessao list=lista
        file=archivo,fichero,arquivo,archivos,arquivos string=cadena,texto function=funcion,funcao
        dict=diccionario,dicionario branch=rama last=ultimo undo=deshacer,deshago,desfazer,desfaco
        sort=ordenar,ordeno reverse=invertir,inverter,invierto convert=convertir,convierto,
        converter works=funciona,funcionan run=ejecuto,ejecutar,corro,rodar,rodo,levanto,arranco
        hour=hora day=dia second=segundos minute=minutos default=defecto,padrao port=puerto,porta
        code=codigo index=indice idempotent=idempotente recursion=recursividad,recursao
        promise=promesa polymorphism=polimorfismo decorator=decorador
    """,
    "French and Italian": """
        how_to=comment,come what_is=quest_ce_que,quest_ce_quun,quest_ce_quune,cest_quoi,quel,
        quelle,qual,cose,che_cose,cosa why=pourquoi,perche how_many=combien,quanti is=est,sont,
        ci_sono the=le,la,les,il,gli,lo of_the=du,della,del,nel,nella a=un,une,una,uno,dun,dune
        in=en,dans of=de,di for=pour,per with=avec,con without=sans,senza and=et,e if=si
        between=entre,tra,fra =je,on,faire,fait_on,faccio,posso,peut means=signifie,veut_dire,
        significa,sert what=que difference=differenza command=commande,comando explain=explique,
        spiega,spiegami this=ce,cet,cette,ca,cela,ces,questo,questa,quello our=notre,nos,nous,
        nostro,nostra,usiamo here=ici,qui where=dove my=mon,ma,mes,mio,mia now=maintenant,adesso,
        aujourdhui fails=echoue,plante,fallisce project=projet,progetto,serveur,utilisateur,
        utilisateurs,utenti list=liste,lista file=fichier,fichiers hidden=caches string=chaine,
        stringa function=fonction,funzione array=tableau branch=branche last=dernier,ultimo
        undo=annuler,annullare sort=trier,ordinare reverse=inverser,invertire convert=convertir
        works=fonctionne,marche,funziona idempotent=idempotente promise=promesse run=lancer,lance,
        demarrer,avviare,avvio
    """,
    "German and Dutch": """
        how_many=wie_viele,hoeveel how_to=wie,hoe what_does_do=was_macht what=was,wat which=welche,
        welcher,welchem,welches why=warum,wieso,waarom is=ist,sind,hat the=der,die,das,den,dem,de,
        het in_the=im,vom,zum a=ein,eine,einen,einem,einer,een of=von,van,aus for=fur,voor,um
        with=mit,met without=ohne and=und,en or=oder if=ob between=zwischen,tussen to=zu,nach =ich,
        man,kann,ik,je,eigentlich,genau means=bedeutet,heisst,betekent,wofur_steht
        difference=unterschied,verschil command=befehl explain=erklare,erklar this=dies,diese,
        dieser,dieses,diesem,es,dit,deze,dat our=unser,unsere,unserem,unseren,wir,uns,onze
        here=hier where=wo,waar my=mein,meine,meinen now=jetzt,heute,aktuelle,neueste fails=fehl,
        kaputt project=projekt,datenbank,benutzer,nutzer list=liste,lijst file=datei,dateien,
        bestand function=funktion last=letzten,letzte sort=sortiere,sortieren works=funktioniert,
        werkt run=starte,starten,fuhre day=tag second=sekunden hour=stunde,stunden minute=minuten
        undo=ruckgangig make=mache
    """,
    "Russian, Ukrainian and Polish": """
        what_is=что_такое,що_таке,co_to,czym_jest how_to=как,як,jak what=что,що,co which=какой,какая
        how_many=сколько,ile why=почему,зачем,чому,dlaczego in=в,на,w of=из with=с,z and=и,і,i by=по
        for=для between=между,miedzy =мне,можно,чем,от,ли,jest,sie,od,czym means=значит,означает,
        oznacza difference=разница,отличается,отличие,різниця,roznica,rozni command=команда
        this=это,этот,эта,эту,этом,этой,его,це,цей,ten,ta,tego our=наш,наша,нашем,нас,мы,nasz,nas
        here=тут,здесь,tu,tutaj where=где,де,gdzie my=мой,меня now=сейчас,теперь,teraz
        fails=падает,падают project=проект,проекте,сервер,тесты,базу,базе,приложение,projekt
        list=список,liste file=файл,plik string=строку,строка function=функция last=последний
        undo=отменить sort=отсортировать works=работает,dziala run=запустить,поднять,uruchomic
        byte=байт recursion=рекурсия closure=замыкание decorator=декоратор array=массив""",
}

_UNSPACED = """
    our=我们,咱们,うち,弊社,우리 project=项目,專案,仓库里,接口,数据库,服务,测试,用户,订单,登录,
    配置,部署,缓存,プロジェクト,リポジトリ,アプリ,テスト,サーバ,ユーザー,ログイン,設定,デプロイ,
    本番,프로젝트,테스트,서버,배포,설정 this=这,這,那,它,刚才,上面,之前,この,その,あの,これ,それ,
    さっき,先ほど,이거,그거,이_,그_,방금,아까 here=ここ,여기 where=哪里,在哪,どこ,어디 now=现在,
    目前,最新,今,現在,지금,현재,최신 fails=报错,失败,不工作,失敗,落ち,動かな,실패,안_돼 why=为什么,
    為什麼,なぜ,なんで,왜 us=帮我,请把,把,してください,しておいて,直して,해줘,해_줘 means=什么意思,
    含义,意味,の略,뜻,의미 difference=区别,區別,差别,不同,違い,차이 what_is=是什么,是什麼,什么是,
    什麼是,是啥,とは,って何,뭐야,무엇,뭔가요,란 how_to=怎么,怎麼,如何,怎样,方法,には,どうやって,
    やり方,書き方,어떻게,방법,는_법 how_many=多少,いくつ,몇 explain=解释,説明,설명 command=命令,
    コマンド,명령어 default=默认,デフォルト,기본 port=端口,ポート,포트 time_complexity=时间复杂度,
    計算量 regex=正则表达式,正则,正規表現,정규식 closure=闭包,クロージャ,클로저 recursion=递归,
    再帰,재귀 deadlock=死锁,デッドロック idempotent=幂等,冪等 decorator=装饰器,デコレータ
    quicksort=快速排序,快排 binary_search=二分查找,二分探索 pointer=指针,ポインタ process=进程,
    プロセス,프로세스 thread=线程,スレッド,스레드 list=列表,リスト,리스트 array=数组,配列,배열
    string=字符串,文字列,문자열 dict=字典,辞書,딕셔너리 file=文件,ファイル,파일 branch=分支,
    ブランチ,브랜치 commit=提交,コミット,커밋 message=メッセージ function=函数,関数,함수
    number=数字,数値 sort=排序,ソート,정렬 reverse=反转,逆順,뒤집 convert=转换,转成,変換,변환
    remove=删除,去重,削除,삭제,제거 check=判断,检查,查看,確認,확인 exists=是否存在,存在 undo=撤销,
    取り消,취소 last=上一次,最后,直前,마지막 merge=合并,結合 run=启动,运行,跑,起動,実行,실행
    python=파이썬 javascript=자바스크립트 a=一个 day=一天 hour=一小时 byte=字节,バイト second=秒
    and=和,与,跟 =里,中,在,用,的,有,是,吗,呢,啊,一下,何,教えて,에서,하는,은,는,을,를,의,이,가,와,과
"""
_FULL_WIDTH = str.maketrans("，。！？、；（）「」", '  !?  ()""')


def to_english(text: str) -> str | None:
    """The text with its known words in English, or None if it is in none of these languages."""
    if any(map(words.is_unspaced, text)):
        return _from_unspaced(text)
    chunks = text.replace("¿", " ").replace("-ce", " ce").split()
    plain = [words.fold(c).strip("?!.,").replace("'", "").replace("’", "") for c in chunks]
    readings = [_from_spaced(chunks, plain, _entries(table)) for table in _SPACED.values()]
    known, reading = max(readings, key=lambda found: found[0])
    return reading if known else None


def _entries(table: str) -> dict[str, str]:
    pairs = (entry.split("=") for entry in " ".join(table.split()).replace(", ", ",").split())
    return {
        foreign.replace("_", " "): english.replace("_", " ")
        for english, foreigns in pairs
        for foreign in foreigns.split(",")
    }


def _from_spaced(chunks: list[str], plain: list[str], entries: dict[str, str]) -> tuple[int, str]:
    reading, known, position = [], 0, 0
    while position < len(chunks):
        phrases = ((size, " ".join(plain[position : position + size])) for size in (3, 2, 1))
        size, phrase = next(((n, p) for n, p in phrases if p in entries), (1, ""))
        elided = chunks[position][:2].lower() in ("l'", "l’")
        reading.append(entries.get(phrase, f"the {plain[position][1:]}" if elided else None))
        reading[-1] = chunks[position] if reading[-1] is None else reading[-1]
        known += size if phrase else 0
        position += size
    return known, " ".join(word for word in reading if word)


def _from_unspaced(text: str) -> str:
    text = text.translate(_FULL_WIDTH)
    entries = _entries(_UNSPACED)
    for phrase in sorted(entries, key=len, reverse=True):
        text = text.replace(phrase, f" {entries[phrase]} ")
    # What is left of hiragana is grammar. Any other run of these scripts is one unknown word.
    text = "".join(" " if "\u3040" <= c <= "\u309f" else c for c in text)
    edges = zip(text, " " + text, strict=False)
    return "".join(f" {c}" if words.is_unspaced(c) != words.is_unspaced(b) else c for c, b in edges)
