; Inno Setup 6.3 or later. Build the bundle, then: iscc packaging\bundle\windows\crucible.iss
; It installs for the user alone, and so needs no administrator.

#define Root SourcePath + "..\..\.."
#define Bundle Root + "\dist\crucible"
#define Version ReadIni(Bundle + "\version.ini", "crucible", "version")

[Setup]
AppId=Crucible
AppName=Crucible
AppVersion={#Version}
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
DefaultDirName={autopf}\Crucible
DisableProgramGroupPage=yes
OutputBaseFilename=crucible-{#Version}-setup
OutputDir={#Root}\dist
PrivilegesRequired=lowest
SetupIconFile={#Bundle}\crucible.ico
UninstallDisplayIcon={app}\crucible.ico

[InstallDelete]
; An older library's metadata would put a wrong version into events.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Bundle}\*"; DestDir: "{app}"; Flags: ignoreversion recursesubdirs

[Icons]
Name: "{autoprograms}\Crucible"; Filename: "{app}\crucible-desktop.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.crucible"; ValueType: string; ValueData: "Crucible.Evidence"; Flags: uninsdeletevalue
Root: HKA; Subkey: "Software\Classes\Crucible.Evidence"; ValueType: string; ValueData: "Crucible evidence"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\Crucible.Evidence\DefaultIcon"; ValueType: string; ValueData: "{app}\crucible.ico"
Root: HKA; Subkey: "Software\Classes\Crucible.Evidence\shell\open\command"; ValueType: string; ValueData: """{app}\crucible-desktop.exe"" ""%1"""
