# PowerShell completion for mcptask. In $PROFILE: mcptask completion powershell | Out-String | Invoke-Expression

Register-ArgumentCompleter -Native -CommandName mcptask, mcptask.exe -ScriptBlock {
    param($word, $command, $cursor)

    $words = @($command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } |
        ForEach-Object { if ($_.Value -is [string]) { $_.Value } else { $_.Extent.Text } })
    # Older versions drop an empty argument, so a space stands for it.
    $words += if ($word) { $word.Trim("'", '"') } else { ' ' }

    # With no result, PowerShell offers files.
    mcptask __complete '--' @words 2>$null | Where-Object { $_ -ne ':files' } | ForEach-Object {
        $value, $description = $_ -split "`t", 2
        $text = $value
        if ($value -notmatch '^[\w:./=-]+$') {
            $text = "'" + [System.Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($value) + "'"
        }
        if (-not $description) { $description = $value }
        [System.Management.Automation.CompletionResult]::new($text, $value, 'ParameterValue', $description)
    }
}
