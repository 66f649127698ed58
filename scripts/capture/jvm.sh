# Needs gradle, and Debian's maven, junit4, libsurefire-java, libmaven-compiler-plugin-java and
# libmaven-resources-plugin-java, which let both tools run offline.
mkdir -p mill/src/{main,test}/java/mill && cp -rL /usr/share/maven-repo repository 2>/dev/null; cd mill
plugin() { echo "<plugin><artifactId>$1</artifactId><version>$(ls ../repository/org/apache/maven/plugins/"$1" | tail -1)</version></plugin>"; }
cat >pom.xml <<END
<project><modelVersion>4.0.0</modelVersion><groupId>com.example</groupId><artifactId>mill</artifactId><version>1.0</version>
<properties><maven.compiler.source>17</maven.compiler.source><maven.compiler.target>17</maven.compiler.target><trimStackTrace>false</trimStackTrace></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency></dependencies>
<build><plugins>$(plugin maven-resources-plugin)$(plugin maven-compiler-plugin)$(plugin maven-surefire-plugin)</plugins></build></project>
END
mkdir .mvn && printf -- '-o\n-Dmaven.repo.local=../repository\n' >.mvn/maven.config
echo "rootProject.name = 'mill'" >settings.gradle
cat >build.gradle <<'END'
plugins { id 'java' }
dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }
test { testLogging { events 'passed', 'skipped', 'failed', 'standardOut'; exceptionFormat = 'full' } }
END
export GRADLE_USER_HOME=$PWD/../gradle
echo 'package mill; public class Stone { public static int grind(int sacks) { return 12 / sacks; } }' >src/main/java/mill/Stone.java
for grain in Rye Oat Spelt Wheat Barley Millet; do
    echo "package mill; import org.junit.*; public class ${grain}Test { @Test public void grinds() {} @Test public void sifts() {} }" >src/test/java/mill/${grain}Test.java
done
record maven-pass 'mvn test' 'Tests run: 12' 'BUILD SUCCESS' 'platform dependent'
record gradle-pass 'gradle build --offline' 'BUILD SUCCESSFUL'
cat >src/test/java/mill/ScaleTest.java <<'END'
package mill;
import org.junit.*;
public class ScaleTest {
    @Test public void weighs() { System.out.println("tare was 12"); Assert.assertEquals("top\n\nrow ", "top\n\nrow"); }
    @Test public void grindsNothing() { Stone.grind(0); }
    @Ignore @Test public void calibrates() {}
}
END
failed=(weighs grindsNothing 'tare was 12' '/ by zero' ScaleTest.java:4 Stone.java:1)
record maven-fail 'mvn -B test' "${failed[@]}" 'Failures: 1, Errors: 1, Skipped: 1' 'BUILD FAILURE'
record gradle-fail 'gradle test --offline' "${failed[@]}" '2 failed' 'calibrates SKIPPED' 'BUILD FAILED'
echo 'package mill; class Wheel { int turns = "many"; Sluice gate; }' >src/main/java/mill/Wheel.java
record maven-compile-error 'mvn -B compile' Wheel.java 'cannot find symbol' 'class Sluice' 'BUILD FAILURE'
record gradle-compile-error 'gradle build --offline' Wheel.java:1 'cannot find symbol' 'class Sluice' 'BUILD FAILED'
gradle --stop >/dev/null
