# Needs git with its translations.
export GIT_{AUTHOR,COMMITTER}_NAME='Dev Two' GIT_{AUTHOR,COMMITTER}_EMAIL=dev2@example.com
git init -q --bare -b trunk remote.git && git clone -q remote.git atlas 2>/dev/null && cd atlas
mkdir maps
for n in $(seq 14); do
    for row in $(seq 40); do echo "    contour($n, $row, colour='sepia', width=$((row % 3)))"; done >maps/sheet_$n.py
    git add . && git commit -qm "Draw sheet $n" -m "Surveyed in week $n."
done
printf 'one\r\ntwo\r\n' >dos.txt; printf '\0\1\2' >logo.png; printf -- '-- a\n++ b\nlast' >query.sql
seq 200 | sed 's/.*/name = "crate-&"/' >Cargo.lock
git add . && git commit -qm 'Add assets' && git push -q origin trunk && git clone -q ../remote.git ../other
record git-log-plain 'git --no-pager log' 'Draw sheet 1' 'Surveyed in week 9' 'Dev Two' "$(git rev-parse --short HEAD)"
record git-log-stat 'git log --stat --decorate -8' 'Draw sheet 9' maps/sheet_9.py 'HEAD -> trunk'
record git-log-patch 'git log -p -4 -- maps' 'Draw sheet 12' "+    contour(12, 40, colour='sepia', width=1)"
record git-log-graph 'git log --graph' 'Draw sheet 1'
verbatim git-log-format 'git log --format=fuller'
sed -i '5s/sepia/teal/; 9s/sepia/navy/; 30s/sepia/rust/' maps/*.py
printf 'one\r\n2\r\n' >dos.txt; printf '\0\3' >logo.png; printf -- '++ c\nfinal' >query.sql
sed -i 's/crate/package/' Cargo.lock; git mv maps/sheet_1.py 'maps/first sheet.py'; chmod +x maps/sheet_2.py
touch 'notes, old.txt' größe.txt scratch.py
changes=("+    contour(7, 30, colour='rust', width=0)" "-    contour(14, 5, colour='sepia', width=2)")
record git-diff-mixed 'git diff HEAD' "${changes[@]}" $'+2\r' '--- a' '+++ c' logo.png Cargo.lock 'first sheet.py' 100755 'No newline'
record git-diff-colour 'git -c color.ui=always diff maps' "${changes[@]}"
record git-diff-head 'git diff maps | head -150' "contour(10, 9, colour='navy'"
verbatim git-diff-lock-asked 'git diff Cargo.lock' package-200
verbatim git-diff-words 'git diff --word-diff maps'
verbatim git-diff-stat 'git diff --stat'
verbatim git-status-short 'git status -sb'
paths=(trunk sheet_14.py 'first sheet.py' 'notes, old.txt' scratch.py logo.png)
record git-status-many 'git -C . status' "${paths[@]}"
record git-status-french 'LANGUAGE=fr git status' "${paths[@]}"
record git-status-chinese 'LANGUAGE=zh_CN git status' "${paths[@]}"
for n in $(seq 30); do echo "$n" >maps/legend_$n.txt; done; git add .
record git-commit-many 'git commit -m "Recolour the sheets"' trunk Recolour 'files changed' legend_30.txt
record git-show 'git show' "${changes[@]}" Recolour
record git-push-progress 'git push --progress origin trunk' 'trunk -> trunk'
cd ../other
git checkout -qb side; sed -i '5s/sepia/gold/' maps/sheet_{3,4}.py; git commit -qam Gild; git checkout -q trunk
record git-pull-many 'git pull --progress' Fast-forward 'files changed' sheet_14.py
git checkout -q side
record git-merge-conflicts 'git merge trunk' CONFLICT sheet_3.py sheet_4.py 'Automatic merge failed'
record git-status-merging 'git status' 'both modified' sheet_3.py 'git merge --abort' 'unmerged'
record git-diff-conflict 'git diff' '<<<<<<<' gold teal
