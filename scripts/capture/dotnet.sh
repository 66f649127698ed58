# Needs the .NET SDK. No package is fetched.
export DOTNET_CLI_HOME=$PWD DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false
mkdir forge && cd forge && echo '<configuration><packageSources><clear/></packageSources></configuration>' >nuget.config
dotnet new sln >/dev/null
for part in Anvil Bellows Tongs; do dotnet new classlib -o $part --no-restore && dotnet sln add $part; done >/dev/null
echo 'class Heat { void Up() { int spare; int coal = 1; string fuel = null; } }' >Anvil/Heat.cs
record dotnet-build-warnings 'dotnet build' CS0168 CS0219 CS8600 'Heat.cs(1,' 'Build succeeded' '0 Error(s)'
echo 'class Grip { int Width() { Open(); return "wide"; } }' >Tongs/Grip.cs
record dotnet-build-errors 'dotnet build --no-incremental' CS0103 CS0029 CS0168 'Grip.cs(1,' 'Build FAILED' '2 Error(s)'
